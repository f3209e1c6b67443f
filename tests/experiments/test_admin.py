import csv
from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.utils import timezone

from recommender.core.algorithm_config import AlgorithmConfig
from recommender.experiments import lifecycle
from recommender.models import Arm, Enrolment, Experiment, Impression, Placement
from tests.experiments.crowds import backdated, day, enrol, sell

TESTS = "/admin/recommender/experiment/"


@pytest.fixture
def trainings(monkeypatch):
    asked = []
    monkeypatch.setattr("recommender.schedule.start_training", asked.extend)
    return asked


@pytest.fixture
def won(launch):
    experiment = backdated(launch(Arm(shows="nothing"), Arm(name="=<b>New</b>", shows="best-sellers")))
    enrol(experiment, 800, 800)
    sell(100, 200, when=8)
    return experiment


def staff(client, *codenames):
    user = User.objects.create(username="clerk", is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
    client.force_login(user)


def test_an_owner_drafts_starts_and_stops_a_test_in_a_browser(live_server, new_page, admin_client, trainings):
    page = new_page()
    page.context.add_cookies(
        [{"name": "sessionid", "value": admin_client.cookies["sessionid"].value, "url": live_server.url}]
    )
    page.goto(live_server.url + TESTS)
    page.get_by_role("link", name="New test").click()
    page.get_by_label("Name").fill("Spring")
    page.get_by_label("Recommended for you").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add an arm").click()
    page.locator("[value=trending]").check()
    page.locator("[name='trending.half_life_days']").fill("3")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Start").click()
    assert "Still missing" in page.get_by_role("status").inner_text()
    assert trainings == [AlgorithmConfig("auto"), AlgorithmConfig("trending", {"half_life_days": 3})]
    page.get_by_role("link", name="Stop").click()
    page.get_by_role("button", name="Stop it").click()
    assert page.locator(".rec-verdict h2").inner_text().startswith("No verdict")
    assert LogEntry.objects.count() == 4


def test_the_report_leads_with_the_verdict_and_keeps_names_as_text(admin_client, won):
    html = admin_client.get(f"{TESTS}{won.pk}/").text
    assert "“=&lt;b&gt;New&lt;/b&gt;” raises revenue per visitor by" in html
    assert html.index("raises revenue") < html.index("rec-band") < html.index("Purchases before and during")
    listing = admin_client.get(TESTS).text
    assert "raises revenue" in listing
    assert "<b>" not in html + listing


def test_the_csv_holds_the_figures(admin_client, won):
    text = admin_client.get(f"{TESTS}{won.pk}/results.csv").content.decode("utf-8-sig")
    rows = {(row["section"], row["metric"], row["arm"]): row for row in csv.DictReader(text.splitlines())}
    revenue = rows["results", "revenue", "'=<b>New</b>"]
    assert (float(revenue["value"]), float(revenue["lift"]), revenue["currency"]) == (2.5, 1, "GBP")
    assert 0 < float(revenue["low"]) < 1 < float(revenue["high"])
    assert rows["during", "buyers", "No widget"]["value"] == "100"


def test_a_mismatch_hides_every_lift(admin_client, won):
    Enrolment.objects.filter(arm=0, time__gt=day(4)).delete()
    html = admin_client.get(f"{TESTS}{won.pk}/").text
    assert "did not get their planned shares" in html
    assert not any(part in html for part in ("rec-band", "rec-badge rec-good", "rec-primary"))


def test_rolling_out_asks_first_and_needs_the_right_to_change_placements(client, won, trainings):
    url = f"{TESTS}{won.pk}/arms/{won.arms.last().pk}/roll-out/"
    staff(client, "change_experiment")
    assert client.post(url).status_code == 403
    User.objects.get().user_permissions.add(Permission.objects.get(codename="change_placement"))
    assert "Recommended for you" in client.get(url).text
    assert Placement.objects.get(slug="for-you").algorithm == "auto"
    client.post(url)
    assert Placement.objects.get(slug="for-you").algorithm == "trending"
    assert (Experiment.objects.get().state, trainings) == ("finished", [AlgorithmConfig("trending")])


@pytest.mark.parametrize(("codenames", "status"), [((), 403), (("view_experiment",), 200)])
def test_looking_and_changing_take_their_permissions(client, won, codenames, status):
    draft = lifecycle.create("Draft", ["cart"])
    staff(client, *codenames)
    for path in ("", f"{won.pk}/", f"{won.pk}/results.csv", f"{draft.pk}/", f"{draft.pk}/change/"):
        assert client.get(TESTS + path).status_code == status
    arm = f"arms/{draft.arms.first().pk}/"
    changes = [
        f"{draft.pk}/{path}" for path in ("start/", "change/", "delete/", "arms/add/", arm, f"{arm}remove/")
    ]
    for path in ("add/", f"{won.pk}/stop/", *changes):
        assert client.post(TESTS + path).status_code == 403


def test_a_started_test_is_frozen_and_cannot_run_into_the_next(admin_client, launch):
    end = timezone.now() + timedelta(days=7)
    first, _ = launch(ends=end), launch(starts=end)
    url, fields = f"{TESTS}{first.pk}/", {"name": "Renamed", "target": 5, "metric": "items"}
    assert admin_client.post(f"{url}arms/{first.arms.first().pk}/", {"share": 1}).status_code == 403
    assert admin_client.post(f"{url}delete/", {"post": "yes"}).status_code == 403
    assert "is using" in admin_client.post(f"{url}change/", fields).text
    admin_client.post(f"{url}change/", fields | {"ends": (end - timedelta(days=1)).isoformat()})
    assert Experiment.objects.values_list("name", "metric").get(pk=first.pk) == ("Renamed", "revenue")


def test_a_finished_test_can_be_deleted_with_its_enrolments(admin_client, won):
    lifecycle.stop(won)
    admin_client.post(f"{TESTS}{won.pk}/delete/", {"post": "yes"})
    assert Experiment.objects.count() == Enrolment.objects.count() == 0


def test_a_draft_says_how_long_it_would_take_and_why_it_cannot_start(admin_client, won):
    Impression.objects.bulk_create(
        Impression(person=f"0-{n}", placement="for-you", products=[], time=day(n % 8)) for n in range(1000)
    )
    url = f"{TESTS}{lifecycle.create('Draft', ['for-you'], target=50).pk}/"
    assert "Finding a lift of 50% takes about 28 days" in admin_client.get(url).text
    assert "is using" in admin_client.post(f"{url}start/", follow=True).text
    assert Experiment.objects.get(name="Draft").state == "draft"


def test_an_arm_with_a_bad_setting_is_not_saved(admin_client, db):
    draft = lifecycle.create("Draft", ["cart"])
    fields = {"share": 50, "algorithm": "trending", "trending.half_life_days": -1}
    assert "Nothing was saved" in admin_client.post(f"{TESTS}{draft.pk}/arms/add/", fields).text
    admin_client.post(
        f"{TESTS}{draft.pk}/arms/{draft.arms.first().pk}/", fields | {"algorithm": ":best-sellers"}
    )
    assert [(arm.shows, arm.algorithm) for arm in draft.arms.all()] == [("best-sellers", ""), ("current", "")]


def test_a_running_test_says_when_its_placement_is_off(admin_client, won):
    Placement.objects.update(enabled=False)
    assert "“Recommended for you” is switched off" in admin_client.get(f"{TESTS}{won.pk}/").text
