import csv
import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import Click, Event, Impression, ModelVersion, Preferences, Run, Watermark
from recommender.reports.totals import roll_up
from recommender.schedule.timetable import TICK
from recommender.tracking.orders import pull_orders
from tests.admin.pages import logged, url, words
from tests.helpers import links, load_widgets
from tests.shop.models import OrderLine

OVERVIEW = "salestotal_changelist"


def ago(days):
    return timezone.now() - timedelta(days=days)


def serve(count, days=0, **more):
    row = {"person": "ann", "placement": "for-you", "algorithm": "auto", "products": [], "time": ago(days)}
    Impression.objects.bulk_create(Impression(**row | more) for _ in range(count))


def click(product, days, person="ann"):
    where = {"impression": uuid4(), "position": 0, "placement": "for-you", "algorithm": "auto"}
    Click.objects.create(person=person, product=product, time=ago(days), **where)


def sell(days, price, currency="GBP"):
    click(currency, days)
    sale = {"price": price, "currency": currency, "order": str(uuid4()), "time": ago(days)}
    Event.objects.create(person="ann", product=currency, kind=Kind.PURCHASE, **sale)


@pytest.fixture
def read(admin_client):
    def read(page, **query):
        roll_up()
        return words(admin_client.get(url(page), query))

    return read


@pytest.mark.django_db(transaction=True)
def test_a_shoppers_purchase_shows_at_once(client, admin_client, products):
    link = links(load_widgets(client)[0])[0]
    product = products[link.split("/")[2]]
    client.get(link)
    client.post(f"/act/cart/{product.slug}/")
    client.post("/checkout/1/", {"sku": product.sku})
    admin_client.get(url(OVERVIEW), headers={"X-Refresh": "1"})

    page = words(admin_client.get(url(OVERVIEW)))

    assert f"Recommended for you 1 0% 1 100.0% 1 1 £{product.price}" in page
    assert "within 7 days" in page
    assert "Only an A/B test" in page


def test_a_period_is_set_against_the_one_before(read):
    serve(30, days=2)
    serve(40, days=9)
    serve(99, days=16)
    sell(2, 150)
    sell(9, 100)
    sell(3, 7, "EUR")

    page = read(OVERVIEW, days=7)

    assert "Attributed revenue £150.00 ▲ 50.0%" in page
    assert "Attributed revenue 7.00 EUR Nothing to compare" in page
    assert "Impressions 30 ▼ 25.0%" in page


def test_a_wrong_period_is_explained(read):
    assert "not before it" in read(OVERVIEW, start="2026-03-02", end="2026-03-01")
    assert "up to two years" in read(OVERVIEW, start="2020-01-01", end="2026-03-01")


def test_figures_that_are_not_complete_say_so(admin_client, monkeypatch):
    serve(1, days=20)
    monkeypatch.setattr("recommender.reports.totals.monotonic", iter(range(10**6)).__next__)

    assert "Still counting" in words(admin_client.get(url(OVERVIEW)))


def test_late_orders_and_refunds_arrive_even_after_the_click_is_pruned(read, products):
    tea = products["tea-1"]
    click(tea.pk, 6, person="visitor:1")
    assert "£0.00" in read(OVERVIEW)

    OrderLine.objects.create(order=1, product=tea, visitor="visitor:1", quantity=3)
    OrderLine.objects.update(placed_at=ago(5))
    pull_orders()
    assert "Attributed revenue £30.00" in read(OVERVIEW)

    Click.objects.all().delete()
    OrderLine.objects.update(refunded=1)
    pull_orders()
    assert "Attributed revenue £20.00" in read(OVERVIEW)


def test_a_new_window_applies_to_the_past(admin_client, read):
    click("1", 12)
    Event.objects.create(person="ann", product="1", kind=Kind.PURCHASE, price=5, currency="GBP", time=ago(2))
    assert "£5.00" not in read(OVERVIEW)

    form = {"attribution_days": 14, "train_every_hours": 24, "train_at_hour": 3}
    admin_client.post(url("preferences_changelist"), form | {"widgets_on": "on", "tracking_on": "on"})

    assert "£5.00" in read(OVERVIEW)
    assert logged() == ["Changed Attribution window in days."]


def test_the_download(admin_client):
    serve(4, days=2)
    serve(1, days=2, placement="=1+1")
    sell(2, "12.5")
    sell(2, 3, "EUR")

    text = admin_client.get(url("overview_csv")).content.decode("utf-8-sig")

    formula, row = csv.DictReader(text.splitlines())
    assert formula["placement"] == "'=1+1"
    names = ["impressions", "click rate", "orders", "revenue GBP", "revenue EUR"]
    assert [float(row[name]) for name in names] == [4, 0.5, 2, 12.5, 3]


def test_a_chart_survives_a_decimal_comma(admin_client, settings):
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    serve(1500, days=1)
    roll_up()

    page = admin_client.get(url(OVERVIEW), {"chart": "impressions"}).text

    assert "<strong>1.500</strong>" in page
    assert not re.findall(r' (?:x|y|x1|y1|width)="[^"]*,', page)


class TestHealth:
    def test_the_checklist_ticks_itself_off(self, read, client, request):
        assert "0 of 8 done" in read("health")
        assert "No warnings" in read("health")

        request.getfixturevalue("trained")
        client.get(links(load_widgets(client)[0])[0])
        client.post("/act/cart/tea-1/")
        assert "7 of 8 done" in read("health")
        assert "The schedule has never run" in read("health")

        client.post("/checkout/1/", {"sku": "tea-1"})
        Watermark.write(TICK, timezone.now())
        assert "8 of 8 done" in read("health")
        assert "No warnings" in read("health")

    def test_each_trouble_is_named_with_its_remedy(self, read, trained):
        Event.objects.create(person="ann", product="1", kind=Kind.VIEW, time=ago(5))
        Watermark.write(TICK, ago(2))
        Run.objects.create(status="failed", error="The disk is full.", finished=timezone.now())
        ModelVersion.objects.update(trained=ago(4), fault="A file is missing.")
        Preferences.objects.update(widgets_on=False)
        serve(10)
        serve(30, fallback="untrained")

        page = read("health")

        for warning in [
            "All widgets are off",
            "No product views for 5 days",
            "No cart additions are recorded The shop's code has to report each one. track(",
            "The schedule has not run for 2 days",
            "The last training failed",
            "The disk is full.",
            "A file is missing.",
            "A live model is 4 days old",
            "75% of this week's lists needed the fallback Mostly because the algorithm has no model yet.",
        ]:
            assert warning in page
        assert "All widgets are off. See all" in read(OVERVIEW)
