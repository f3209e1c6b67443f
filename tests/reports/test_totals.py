import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import (
    Attribution,
    Click,
    Event,
    Impression,
    Preferences,
    SalesTotal,
    ServedPage,
    StaleDay,
    TrafficTotal,
    Watermark,
)
from recommender.reports.totals import catch_up, overview, recount, roll_up

pytestmark = pytest.mark.django_db

NOON = datetime(2026, 6, 20, 12, tzinfo=UTC)
MONTH = (date(2026, 5, 1), date(2026, 7, 31))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    class Clock:
        now = NOON

    monkeypatch.setattr(timezone, "now", lambda: Clock.now)
    return Clock


def ago(**time):
    return timezone.now() - timedelta(**time)


def serve(time, placement="for-you", **more):
    return Impression.objects.create(
        person="ann", placement=placement, algorithm="auto", products=["1"], time=time, **more
    )


def click(time, product="1", placement="for-you", person="ann"):
    where = {"placement": placement, "algorithm": "auto", "impression": uuid4(), "position": 0}
    Click.objects.create(person=person, product=product, time=time, **where)


def buy(time, product="1", person="ann", **more):
    sale = {"order": "A", "price": 10, "currency": "GBP", "kind": Kind.PURCHASE} | more
    return Event.objects.create(person=person, product=product, time=time, **sale)


def figures():
    roll_up()
    return overview(*MONTH)


def test_a_line_goes_once_to_its_last_click():
    click(ago(days=3), placement="similar")
    click(ago(days=2))
    click(ago(hours=1), placement="cart")
    buy(ago(days=1, minutes=5), kind=Kind.CART, order=None)
    buy(ago(days=1), quantity=2)
    found = figures()
    assert (found.total.clicks, found.total.carts, found.total.orders) == (3, 1, 1)
    assert found.total.revenue == found.by_placement["for-you"].revenue == {"GBP": 20}


@pytest.mark.parametrize(
    "other", [{"person": "bob"}, {"product": "2"}, {"time": NOON - timedelta(days=7, hours=2)}]
)
def test_other_purchases_are_not_credited(other):
    click(**{"time": ago(days=1)} | other)
    buy(ago(hours=1))
    assert (figures().total.orders, figures().total.revenue) == (0, {})


def test_an_order_counts_once_and_currencies_stay_apart():
    for product, placement in [("1", "for-you"), ("2", "similar"), ("3", "similar")]:
        click(ago(days=1), product, placement)
    buy(ago(hours=2), "1")
    buy(ago(hours=2), "2", price=Decimal("0.1"), quantity=3)
    buy(ago(hours=1), "3", order="B", currency="EUR")
    total = figures().total
    assert (total.orders, total.revenue) == (2, {"GBP": Decimal("10.3"), "EUR": 10})


def test_days_are_the_shops_whatever_zone_is_active():
    serve(datetime(2026, 6, 10, 23, 30, tzinfo=UTC))
    with timezone.override("America/Los_Angeles"):
        assert figures().by_day[date(2026, 6, 11)].impressions == 1


def test_a_shop_without_time_zones(settings, clock):
    settings.USE_TZ, clock.now = False, NOON.replace(tzinfo=None)
    click(ago(days=2))
    buy(ago(days=1))
    assert figures().by_day[date(2026, 6, 19)].orders == 1


def test_today_is_fresh_with_no_roll_up(clock):
    assert overview(*MONTH).total.impressions == 0
    shown = serve(clock.now)
    assert overview(*MONTH).total.impressions == 1
    clock.now += timedelta(minutes=5)
    ServedPage.objects.mark_seen([shown.pk])
    assert overview(*MONTH).total.seen_rate == 1


def test_a_backlog_is_worked_off_in_steps():
    serve(ago(days=5))
    assert [catch_up(seconds=0) for _ in range(6)] == [False] * 5 + [True]


def test_orders_from_before_the_widgets_make_no_work():
    StaleDay.note(ago(days=days) for days in range(1, 900))
    assert catch_up(seconds=0)


@pytest.mark.django_db(transaction=True)
def test_roll_ups_at_once_count_nothing_twice():
    for days in range(6):
        serve(ago(days=days))
        click(ago(days=days), str(days))
        buy(ago(days=days), str(days), order=str(days))

    def work(_):
        try:
            roll_up()
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    total = figures().total
    assert (total.impressions, total.clicks, total.orders, total.revenue) == (6, 6, 6, {"GBP": 60})


def test_totals_outlive_pruning_and_a_recount():
    for days in (30, 20, 20.2, 10):
        serve(ago(days=days))
        click(ago(days=days), str(days))
        buy(ago(days=days - 2), str(days), order=str(days))
    before = figures()
    for model in (ServedPage, Click, Event):
        model.objects.filter(time__lt=ago(days=20.1)).delete()
    recount(date(2000, 1, 1))
    assert before.total.orders == 4
    assert figures() == before


def test_an_import_and_its_undoing():
    click(ago(days=9))
    roll_up()
    line = buy(ago(days=8), batch=1)
    recount(date(2020, 1, 1))
    assert figures().total.revenue == {"GBP": 10}
    line.delete()
    recount(date(2020, 1, 1))
    assert figures().total.revenue == {}


def test_the_window_can_shrink_and_grow():
    click(ago(days=9))
    buy(ago(days=4))
    for days, orders in [(7, 1), (2, 0), (30, 1)]:
        Preferences.objects.update(attribution_days=days)
        recount(date(2020, 1, 1))
        assert figures().total.orders == orders


@pytest.mark.parametrize("seed", range(3))
def test_rolling_up_often_gives_what_one_roll_up_gives(seed, clock):
    draw = random.Random(seed)
    clock.now = NOON + timedelta(hours=10)
    for _ in range(60):
        clock.now += timedelta(minutes=draw.choice([1, 7, 7, 20, 400]))
        time, product = ago(minutes=draw.uniform(0, 9)), draw.choice("123")
        serve(time, draw.choice(["cart", "similar"]), fallback=draw.choice(["", "short"]))
        draw.choice([click, buy])(time, product)
        if draw.random() < 0.6:
            roll_up()
    often = figures()
    for model in (Watermark, Attribution, SalesTotal, TrafficTotal):
        model.objects.all().delete()
    assert often.total.impressions == 60
    assert often == figures()
