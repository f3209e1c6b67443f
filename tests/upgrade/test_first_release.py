"""What a shop stored with the first release opens whole after `migrate`. make_dump.py tells its story."""

import json
from dataclasses import asdict
from datetime import datetime
from io import StringIO
from uuid import UUID

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from recommender import store
from recommender.models import (
    Click,
    Experiment,
    Import,
    Interleaving,
    ModelVersion,
    Placement,
    Preferences,
    ServedPage,
)
from recommender.privacy import export_person, forget
from recommender.serving import recommend
from tests.conftest import BROWSER_AGENT
from tests.helpers import COOKIE, load_widgets, range_of, shown, skus, the_impression

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("upgraded")]

ADMIN = "/admin/recommender/"
API = "/recommender/api/v1/"
FOR_YOU = '{% recommendations "for-you" count=4 %}'

# The present name of each model that has been renamed since the first release.
RENAMED = {
    "recommender.Bookmark": "recommender.Watermark",
    "recommender.Credit": "recommender.Attribution",
    "recommender.Impression": "recommender.ServedPage",
    "recommender.Listing": "recommender.StoredProduct",
}


def browser(cookie=None):
    client = Client(headers={"User-Agent": BROWSER_AGENT})
    if cookie:
        client.cookies[COOKIE] = cookie
    return client


def api_get(path, token, **query):
    response = browser().get(API + path, query, headers={"Authorization": f"Bearer {token}"})
    assert response.status_code == 200, response.text
    return response.json()


def viewed(token, **query):
    found = api_get("lists/recently-viewed/", token, **query)["recommendations"]
    return [recommendation["product"] for recommendation in found]


def command(*words):
    output = StringIO()
    call_command(*words, stdout=output)
    return output.getvalue()


def orders_of(person):
    return sorted(event["order"] for event in export_person(person)["events"] if event["order"])


@pytest.fixture
def owner(client):
    client.force_login(User.objects.get(username="owner"))
    return client


@pytest.fixture
def import_again(outside, tmp_path):
    def run(name):
        options, text = outside["files"][name]
        path = tmp_path / f"{name}.csv"
        path.write_text(text, encoding="utf-8")
        command("recommender_import", str(path), *options)

    return run


def test_no_table_has_lost_a_row(dump):
    for label, rows in dump.items():
        model = apps.get_model(RENAMED.get(label, label))
        assert model._base_manager.count() >= len(rows), label


def test_each_persons_export_still_holds_every_value(outside):
    for person, before in outside["exports"].items():
        after = json.loads(command("recommender_customer", person))
        for name, held in before.items():
            if not isinstance(held, list):
                assert after[name] == held
                continue
            assert len(after[name]) >= len(held), (person, name)
            for old_row in held:
                assert any(old_row.items() <= row.items() for row in after[name]), (person, old_row)


def test_the_totals_stand_before_and_after_a_tick(outside):
    period, total = outside["metrics"]["period"], outside["metrics"]["total"]
    assert (total["clicks"], total["orders"], total["revenue"]) == (1, 1, {"GBP": "50.0000"})

    assert total.items() <= api_get("metrics/", outside["api_key"], **period)["total"].items()
    command("recommender_tick")
    assert total.items() <= api_get("metrics/", outside["api_key"], **period)["total"].items()


def test_the_owners_settings_and_rules_hold():
    assert Preferences.objects.get().attribution_days == 14
    footer = skus(recommend("footer", customer="c0"))
    assert (footer[0], len(footer)) == ("paint-9", 3)
    trending = recommend("trending", count=40)
    assert range_of(trending) == {"tea", "bike", "paint"}
    assert max(recommendation.product.price for recommendation in trending) == 30
    assert "tea-2" not in skus(trending)


def test_the_ab_test_goes_on_with_each_guest_in_their_arm(outside):
    cookies = outside["arm_cookies"]

    assert load_widgets(browser(cookies["control"]), page=FOR_YOU) == [""]
    assert len(shown(load_widgets(browser(cookies["widget"]), page=FOR_YOU)[0])) == 4
    experiment = Experiment.objects.get(name="Spring")
    assert (experiment.state, experiment.enrolments.count()) == ("running", 12)


def test_a_guests_cookie_fills_a_cached_pages_placeholder_with_their_history(outside):
    body = {"widgets": [outside["placeholder"]], "path": "/"}

    response = browser(outside["guest_cookie"]).post("/recommender/widgets/", body, "application/json")

    assert [shown(html) for html in response.json()["widgets"]] == [["garden-3"]]


def test_a_link_in_an_email_counts_as_a_click(outside):
    ann = browser()
    ann.force_login(User.objects.get(username="ann"))

    ann.get(outside["click_link"])

    assert [click["placement"] for click in export_person("user:1")["clicks"]] == ["footer", "footer"]


def test_each_impression_keeps_its_id_and_every_value(dump):
    for row in dump["recommender.Impression"]:
        impression = ServedPage.objects.find_impression(UUID(row["id"]))

        assert asdict(impression) == row | {
            "id": UUID(row["id"]),
            "filled": int(row["filled"]),
            "seen": row["seen"] == "True",
            "time": datetime.fromisoformat(row["time"]),
        }


def test_clicks_and_interleavings_still_name_their_impressions():
    for click in Click.objects.all():
        assert the_impression(id=click.impression).products[click.position] == click.product
    assert Interleaving.objects.exists()
    for interleaving in Interleaving.objects.all():
        assert len(the_impression(id=interleaving.impression).products) == len(interleaving.teams)


def test_an_app_reports_on_a_list_that_it_still_holds(outside):
    token = outside["click_link"].partition("?rec=")[2]
    headers = {"Authorization": f"Bearer {outside['customer_token']}"}

    for kind in ("seen", "click"):
        body = {"kind": kind, "token": token}
        assert browser().post(API + "events/", body, "application/json", headers=headers).json()["stored"]

    impression = the_impression(person="user:1", seen=True)
    assert token.startswith(impression.id.hex)
    assert Click.objects.get(impression=impression.id).product == impression.products[0]


def test_old_impressions_are_erased_with_their_person():
    forget("user:1")

    assert not ServedPage.objects.filter(person="user:1").exists()


def test_the_api_key_and_the_tokens_name_the_same_people(outside):
    assert viewed(outside["guest_token"]) == ["paint-3"]
    assert viewed(outside["customer_token"])[0] == "tea-4"
    assert viewed(outside["api_key"], customer="user:1")[0] == "tea-4"


def test_the_same_files_add_nothing_and_bring_nobody_back(import_again, dump):
    for name in ("orders", "accounts", "reviews"):
        import_again(name)

    for model in ("recommender.Event", "recommender.Rating"):
        assert apps.get_model(model).objects.count() == len(dump[model])
    for erased in ("42", "hana@example.com", "78", "user:2"):
        assert orders_of(erased) == []


def test_erasing_an_account_covers_its_id_in_an_old_file(import_again):
    User.objects.get(username="ann").delete()
    import_again("accounts")

    assert orders_of("user:1") == orders_of("77") == []


def test_old_imports_can_be_undone():
    command("recommender_import", "--undo", str(Import.objects.get(name="reviews.csv").pk))
    assert [rating["review"] for rating in export_person("41")["ratings"]] == ["Weak"]

    command("recommender_import", "--undo", str(Import.objects.get(name="orders.csv").pk))
    assert orders_of("41") == []


def test_an_upload_keeps_its_skipped_rows_and_a_waiting_one_can_be_imported(owner):
    done, waiting = (Import.objects.get(name=name) for name in ("uploaded.csv", "waiting.csv"))

    assert "no-such-sku" in owner.get(f"{ADMIN}import/{done.pk}/skipped/").text
    owner.post(f"{ADMIN}import/{waiting.pk}/check/", {"import": ""})
    assert orders_of("kim@example.com") == ["930"]


def test_a_person_in_old_rows_can_be_erased():
    assert forget("41") >= 5

    assert orders_of("41") == []
    assert export_person("41")["ratings"] == []


def test_an_address_finds_old_rows_that_a_skipped_row_or_the_same_file_ties_to_it(import_again):
    assert orders_of("Jo@example.com") == ["920"]

    import_again("orders")
    forget("erin@example.com")

    assert orders_of("41") == []


def test_the_admin_opens_every_stored_thing(owner, dump):
    pages = ["", "event/", "event/customer/?customer=41", "rating/"]
    for name in ("Comparison", "Experiment", "Import", "Placement", "Rule", "Run", "Segment"):
        pages.append(f"{name.lower()}/")
    for name in ("Experiment", "Import", "Placement", "Rule", "Run"):
        pages += [f"{name.lower()}/{row['id']}/" for row in dump[f"recommender.{name}"]]

    for page in pages:
        assert owner.get(ADMIN + page, follow=True).status_code == 200, page


def test_widgets_keep_serving_and_the_next_tick_leaves_a_live_model(settings):
    settings.RECOMMENDER_STRICT = False  # as in a shop, where a model that cannot be read is only logged
    assert len(shown(load_widgets(browser(), page='{% recommendations "footer" %}')[0])) == 3

    command("recommender_tick")

    live = ModelVersion.objects.live()
    for slug in ("for-you", "trending", "buy-again"):
        assert store.load(live[Placement.objects.get(slug=slug).serving_key()])
    assert range_of(recommend("for-you", customer="c2", count=3)) == {"bike"}
