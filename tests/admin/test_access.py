import os
import subprocess
import sys

import pytest
from django.contrib.admin import site
from django.contrib.auth.models import Permission

from recommender.admin.sections import SECTIONS
from recommender.models import Event, ModelVersion, OptOut, Placement, Preferences, Rule, Run
from tests.admin.pages import PAGES, placement_url, url, words


def all_but(*codenames):
    return Permission.objects.exclude(codename__in=codenames).values_list("codename", flat=True)


@pytest.mark.parametrize(("page", "permission"), PAGES.items())
def test_one_permission_opens_each_page_of_an_empty_shop(staff, client, page, permission):
    assert staff(permission).get(url(page)).status_code == 200
    assert staff(*all_but(permission, permission.replace("view", "change"))).get(url(page)).status_code == 403
    assert "/login/" in client.get(url(page)).url


def test_a_viewer_can_change_nothing(staff, trained, products):
    viewer = staff(
        *Permission.objects.filter(codename__startswith="view_").values_list("codename", flat=True)
    )
    rule = Rule.objects.create(action="block", brand="Tea & Co")
    actions = [
        placement_url("similar"),
        url("placement_add"),
        url("rule_add"),
        url("rule_change", rule.pk),
        url("rule_delete", rule.pk),
        url("make_live", ModelVersion.objects.first().pk),
        *map(url, ["switch", "preferences_changelist", "train", "compare", "use_algorithm"]),
        url("customer_erase") + "?customer=c1",
        url("customer_objection") + "?customer=c1",
    ]

    assert {action: viewer.post(action).status_code for action in actions} == dict.fromkeys(actions, 403)
    viewer.post(url("rule_changelist"), {"action": "turn_off", "_selected_action": rule.pk, "index": 0})
    assert Rule.objects.get().enabled
    assert "Save" not in words(viewer.get(placement_url("similar")))


def test_a_link_changes_nothing(admin_client, history):
    for action in ("switch", "train", "compare", "use_algorithm"):
        assert admin_client.get(url(action), {"name": "widgets_on", "state": "off"}).status_code == 405
    admin_client.get(url("customer_erase"), {"customer": "c1"})
    admin_client.get(url("customer_objection"), {"customer": "c1", "objects": "yes"})

    assert Preferences.load().widgets_on
    assert not Run.objects.exists()
    assert Event.objects.filter(person="c1").exists()
    assert not OptOut.objects.exists()


def test_a_merchandiser_sees_no_customers(staff, trained):
    merchandiser = staff("change_placement", "change_rule", "add_rule")

    assert merchandiser.get(url("search"), {"kind": "customer", "q": "c1"}).status_code == 403
    assert merchandiser.get(url("search"), {"kind": "product", "q": "tea"}).json()["matches"]
    preview = words(merchandiser.get(url("preview"), {"customer": "c1"}))
    assert "You bought" not in preview
    assert "Placements Rules Preview Preview" in preview
    assert staff().get(url("search"), {"kind": "product"}).status_code == 403


def test_the_front_page_is_short_but_leaves_everyone_a_way_in(admin_client, staff):
    assert url("salestotal_changelist") in admin_client.get("/admin/").text
    assert url("segment_changelist") not in admin_client.get("/admin/").text
    assert url("segment_changelist") in admin_client.get("/admin/recommender/").text
    assert url("segment_changelist") in staff("view_segment").get("/admin/").text


@pytest.mark.parametrize("value", ["", "x", "-1", "\0", "9" * 30, "9999-12-31", "0001-01-01", "é" * 300])
def test_no_query_breaks_a_page(admin_client, trained, value):
    names = (
        "days start end chart placement left right products viewed bought customer customer_search product"
    )
    names += " product_search kind order until before below words of page purpose count"
    for page in PAGES.keys() - {"rule_changelist", "placement_changelist"}:
        assert admin_client.get(url(page), dict.fromkeys(names.split(), value)).status_code == 200, page
    for kind in ("product", "brand", "category", "customer"):
        assert admin_client.get(url("search"), {"kind": kind, "q": value}).status_code == 200
    for name in ("customer", "product", "order", "until", "before"):
        assert admin_client.get(url("event_changelist"), {name: value}).status_code == 200


def test_a_shop_with_no_placements(admin_client):
    Placement.objects.all().delete()
    assert "There are no placements" in words(admin_client.get(url("preview")))


def test_a_site_of_the_shops_own_with_our_tables_on_another_database():
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.admin.elsewhere.settings"}
    command = [sys.executable, "-m", "tests.admin.elsewhere.tour"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_every_page_names_a_view_that_exists():
    for model in SECTIONS:
        section = site.get_model_admin(model)
        assert [page.view for page in section.pages if not hasattr(section.module, page.view)] == []
