"""What a page of the admin says is what the shop does."""

import re
from copy import deepcopy
from datetime import timedelta
from html import unescape

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender import testing
from recommender.engine.terms import Kind
from recommender.models import Comparison, Event, Experiment, ModelVersion, Placement, Preferences, Rule, Run
from recommender.serving import recommend
from recommender.training.refresh import refresh
from recommender.training.runs import execute
from tests.admin.pages import logged, placement_url, url, words
from tests.helpers import load_widgets, skus
from tests.shop.models import Product


def form_values(response):
    """Returns what a browser would send for the inputs of a page."""
    values = {}
    for tag in re.findall(r"<input [^>]*>", response.text):
        attributes = dict(re.findall(r'([\w-]+)="([^"]*)"', tag))
        if attributes["type"] in ("checkbox", "radio"):
            if " checked" in tag:
                values[attributes["name"]] = attributes.get("value", "on")
        else:
            values[attributes["name"]] = unescape(attributes.get("value", ""))
    return values


def row_of(client, slug):
    link = placement_url(slug)
    (row,) = [row for row in client.get(url("placement_changelist")).text.split("<tr>") if link in row]
    return " ".join(re.sub(r"<[^>]*>", " ", row).split())


def buy(product, times):
    Event.objects.bulk_create(
        Event(person=f"bulk-{number}", product=product.pk, kind=Kind.PURCHASE, order=f"{product.pk}-{number}")
        for number in range(times)
    )


class TestPlacements:
    def test_one_is_live_only_once_a_page_asks_for_it(self, admin_client, client, trained):
        assert "Not in use No page has asked for it yet." in row_of(admin_client, "for-you")
        admin_client.get(url("preview"), {"placement": "cart"})

        load_widgets(client, headers={"Sec-GPC": "1"})
        recommend("discover")

        assert " Live " in row_of(admin_client, "for-you")
        assert " Live " in row_of(admin_client, "discover")
        assert "Not in use" in row_of(admin_client, "cart")
        Placement.objects.update(last_used=timezone.now() - timedelta(days=31))
        assert "in 30 days" in row_of(admin_client, "discover")

    def test_one_whose_model_cannot_be_loaded_is_not_live(self, admin_client, trained):
        recommend("for-you")
        ModelVersion.objects.update(fault="A file is missing.")
        assert "Model not loaded" in row_of(admin_client, "for-you")

    def test_noting_that_costs_one_write_for_all_pages_and_workers(self, products):
        with CaptureQueriesContext(connection) as queries:
            for _worker in range(2):
                testing.reset()
                for _page in range(3):
                    recommend("trending")

        assert len([query for query in queries if query["sql"].startswith("UPDATE")]) == 1

    def test_a_template_that_passes_count_is_named(self, admin_client, settings, tmp_path):
        (tmp_path / "sale.html").write_text(
            '{% recommendations "discover" category=c count=3 %}{% recommendations "buy-again" %} count=9 %}'
            '{# {% recommendations "buy-again" count=2 %} #}'
        )
        (tmp_path / "mail.jinja").write_text("{{ recommendations('discover', count=size) }}")
        templates = deepcopy(settings.TEMPLATES)
        templates[0]["DIRS"] = [*templates[0].get("DIRS", []), tmp_path]
        settings.TEMPLATES = templates

        page = admin_client.get(placement_url("discover"))
        assert "mail.jinja: count=size sale.html: count=3" in words(page)
        assert "2 templates override the number" in row_of(admin_client, "discover")
        assert "override" not in row_of(admin_client, "buy-again")
        saved = admin_client.post(placement_url("discover"), form_values(page) | {"count": 6}, follow=True)
        assert "keep their own number of products: mail.jinja, sale.html." in words(saved)


class TestTwoTabs:
    def test_saving_settings_keeps_a_switch(self, admin_client):
        tab = form_values(admin_client.get(url("preferences_changelist")))
        admin_client.post(url("switch"), {"name": "tracking_on", "state": "off"})
        del tab["widgets_on"]

        admin_client.post(url("preferences_changelist"), tab | {"attribution_days": 9})

        saved = Preferences.load()
        assert (saved.tracking_on, saved.widgets_on, saved.attribution_days) == (False, False, 9)

    def test_saving_a_placement_keeps_an_algorithm(self, admin_client):
        tab = form_values(admin_client.get(placement_url("for-you")))
        elsewhere = {"algorithm": "item-cf", "settings": {"neighbours": 7}, "enabled": False}
        Placement.objects.filter(slug="for-you").update(**elsewhere)

        admin_client.post(placement_url("for-you"), tab | {"title": "Hello"})

        saved = Placement.objects.values("title", *elsewhere).get(slug="for-you")
        assert saved == elsewhere | {"title": "Hello"}


class TestRules:
    def test_a_form_that_is_sent_twice_saves_its_rules_once(self, admin_client, products):
        form = {"action": "pin", "product": [products["tea-1"].pk, products["tea-2"].pk], "enabled": "on"}
        for _click in range(2):
            assert admin_client.post(url("rule_add"), form).status_code == 302
        assert Rule.objects.count() == 2
        assert logged() == ["Added.", "Added."]

    def test_a_test_that_is_sent_twice_is_drafted_and_logged_once(self, admin_client):
        form = form_values(admin_client.get(url("experiment_add")))
        form |= {"name": "Home", "placements": Placement.objects.get(slug="for-you").pk}
        form |= {"method": "split", "metric": "conversion"}
        for _click in range(2):
            assert admin_client.post(url("experiment_add"), form).status_code == 302
        assert Experiment.objects.get().arms.count() == 2
        assert logged() == ["Added."]

    @pytest.mark.parametrize(
        ("rule", "reason"),
        [
            ({"action": "pin", "product": "tea-1", "placement": "buy-again"}, "the shopper’s own products"),
            (
                {"action": "companion", "product": "tea-1", "beside": "tea-2", "placement": "for-you"},
                "does not stand beside a product",
            ),
            ({"action": "boost", "brand": "Nobody"}, "Check the spelling"),
            ({"action": "block", "product": "tea-1", "category": "Garden"}, "not of that brand, category"),
            ({"action": "pin", "product": "paint-1"}, "Another rule keeps it out: Block products in Paint"),
            ({"action": "boost", "category": "paint"}, "Another rule keeps it out"),
        ],
    )
    def test_one_that_cannot_act_is_not_active(self, admin_client, products, rule, reason):
        Rule.objects.create(action="block", category="Paint")
        form = {name: products[value].pk if value in products else value for name, value in rule.items()}
        if "placement" in rule:
            form["placement"] = Placement.objects.get(slug=rule["placement"]).pk

        assert reason in words(admin_client.post(url("rule_add"), form | {"enabled": "on"}, follow=True))
        listed = words(admin_client.get(url("rule_changelist")))
        assert (listed.count("No effect"), listed.count("Active")) == (1, 1)

    def test_one_whose_product_is_gone_can_be_turned_off(self, admin_client, products):
        rule = Rule.objects.create(action="pin", product=products["tea-1"].pk)
        Product.objects.filter(sku="tea-1").delete()
        page = admin_client.get(url("rule_change", rule.pk))
        assert "No effect Its product is no longer in the shop." in words(page)
        form = form_values(page)
        del form["enabled"]

        admin_client.post(url("rule_change", rule.pk), form)

        assert not Rule.objects.get().enabled


def test_each_config_has_one_score_on_every_page(admin_client, trained, train):
    def compare():
        call_command("recommender_evaluate", "--algorithm", "item-cf", verbosity=0)
        rows = Comparison.latest().leaderboard("for-you", 10)
        return {row["name"]: f"{100 * row['ndcg']['mean']:.1f}" for row in rows}

    compare()
    placement = Placement.objects.get(slug="for-you")
    placement.algorithm = "item-cf"
    placement.settings = {"neighbours": 1}
    placement.save()
    train("--algorithm", "item-cf")
    assert "Trained Not compared with your settings" in words(admin_client.get(placement_url("for-you")))

    scores = compare()
    own, default = scores[placement.config.key], scores["item-cf"]
    assert own != default
    assert f"Score {own} with your settings" in words(admin_client.get(placement_url("for-you")))
    training = words(admin_client.get(url("run_changelist")))
    assert set(re.findall(r"For you ([\d.]+)", training)) == {own, default}
    board = words(admin_client.get(url("comparison_changelist")))
    assert re.search(rf"filtering \([^)]+: 1\)( Best| Close)? {own} [^U]+In use", board)
    assert not re.search("F1|Bayes|NDCG|for-you", board + training)

    admin_client.post(url("use_algorithm"), {"purpose": "for-you", "algorithm": "item-cf"})
    assert Placement.objects.get(slug="for-you").settings == {}
    admin_client.post(url("use_algorithm"), {"purpose": "for-you", "algorithm": placement.config.key})
    assert Placement.objects.get(slug="for-you").settings == {"neighbours": 1}


def test_a_refresh_keeps_a_rollback_and_takes_in_what_comes_later(admin_client, trained, train, products):
    before = skus(recommend("trending"))
    buy(products["tea-9"], 80)
    train("--algorithm", "trending")
    assert skus(recommend("trending")) != before

    _new, old = ModelVersion.objects.published().filter(config_key="trending")
    admin_client.post(url("make_live", old.pk))
    refresh()
    assert skus(recommend("trending")) == before

    buy(products["bike-9"], 60)
    refresh()
    assert skus(recommend("trending"))[0] == "bike-9"


def test_a_run_names_its_algorithm_by_title(admin_client):
    run = Run.objects.create(started=timezone.now(), step="item-cf:0123456789ab: Learning")
    assert "Item-based collaborative filtering: Learning" in words(
        admin_client.get(url("run_change", run.pk))
    )


def test_too_little_history_is_no_failure(admin_client, products):
    admin_client.post(url("compare"))
    run = execute(Run.objects.get())

    for page in (url("comparison_changelist"), url("run_changelist"), url("run_change", run.pk)):
        response = admin_client.get(page)
        assert "Too little history" in words(response)
        assert not re.search(r"rec-bad\b", response.text)


@pytest.mark.parametrize("stored", ["9003", "#9003"])
@pytest.mark.parametrize("typed", ["9003", "#9003", "# 9003"])
def test_an_order_is_found_with_or_without_its_hash_sign(admin_client, products, stored, typed):
    for sku, order in (("tea-1", stored), ("tea-0", "9004")):
        Event.objects.create(person="ann", product=products[sku].pk, kind=Kind.PURCHASE, order=order)

    page = words(admin_client.get(url("event_changelist"), {"order": typed}))

    assert "Tea box" in page
    assert "Tea kit" not in page
