import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connections
from django.utils import timezone

from recommender.engine.terms import Route
from recommender.models import Rating
from recommender.privacy import forget
from recommender.tracking.orders import pull_orders
from tests.helpers import events
from tests.shop.models import OrderLine

STORED = {"stored": True, "untracked": None}
VIEW = {"kind": "view", "product": "tea-1"}


def ago(**span):
    return (timezone.now() - timedelta(**span)).isoformat()


def test_an_event_is_stored_with_its_details(guest, products):
    time = ago(hours=3)

    assert guest.view(time=time, seconds=12.5, route="search", token=None).json() == STORED

    (event,) = events("view", person=guest.visitor, product=products["tea-1"].pk)
    assert (event.time.isoformat(), event.seconds, event.route) == (time, 12.5, Route.SEARCH)


def test_a_clock_that_is_a_little_ahead_counts_as_now(guest):
    guest.view(time=ago(minutes=-2))

    assert events()[0].time <= timezone.now()


def test_times_follow_a_shop_without_time_zones(guest, settings):
    time = ago(hours=1)
    settings.USE_TZ, settings.TIME_ZONE = False, "Asia/Tokyo"
    guest.view(time=time)

    assert abs(timezone.now() - timedelta(hours=1) - events()[0].time) < timedelta(minutes=5)


def test_a_key_stores_an_event_once_however_it_is_sent(guest):
    keyed = VIEW | {"idempotency_key": "a"}

    assert guest.post("events/batch/", events=[keyed, keyed]).json() == {"results": [STORED, STORED]}
    assert guest.view(idempotency_key="a").json() == STORED
    assert guest.view(headers={"Idempotency-Key": "a"}).json() == STORED
    assert len(events()) == 1


def test_a_batch_can_have_one_key(guest):
    for _ in range(2):
        guest.post("events/batch/", {"Idempotency-Key": "a"}, events=[VIEW, VIEW])

    assert len(events()) == 2


def test_nobody_can_swallow_anothers_key(guest, new_guest, server):
    guest.view(idempotency_key="1")
    new_guest().view(idempotency_key="1")
    server.view(idempotency_key="1", visitor=guest.visitor)
    server.view(idempotency_key="1", customer="c1")

    assert len(events()) == 4


@pytest.mark.parametrize(
    "distinct",
    [
        [{"idempotency_key": "a"}],
        [{"kind": "purchase", "order": 1}],
        [{"kind": "purchase", "order": 1, "line": line} for line in range(4)],
    ],
)
def test_events_that_arrive_at_the_same_moment_are_stored_once_each(transactional_db, server, distinct):
    def send(number):
        fields = distinct[number % len(distinct)]
        try:
            while (response := server.view(customer="c1", **fields)).status_code == 429:
                pass
            return response.json()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(send, range(4))) == [STORED] * 4
    assert len(events()) == len(distinct)


def test_any_grouping_and_repeating_stores_each_event_once(server):
    draw = random.Random(1)
    sent = [
        {
            "kind": draw.choice(["view", "wishlist", "cart", "purchase"]),
            "product": f"tea-{draw.randrange(3)}",
            "customer": f"c{number % 3}",
            "idempotency_key": str(number // 3),
            "order": number % 6,
            "line": number,
            "quantity": number + 1,
            "time": ago(hours=draw.uniform(0, 100)),
        }
        for number in range(40)
    ]
    deliveries = draw.sample(sent * 3, 120)
    while deliveries:
        size = draw.randint(1, 20)
        batch, deliveries = deliveries[:size], deliveries[size:]
        assert server.post("events/batch/", events=batch).json()["results"] == [STORED] * len(batch)

    assert sorted(event.quantity for event in events()) == list(range(1, 41))


def test_a_purchase_counts_once_with_the_shops_own_order(server, products):
    for _ in range(2):
        server.view(kind="purchase", customer="c1", order=7, quantity=2, price="9.99", currency="eur")
    (line,) = events("purchase")
    assert (line.quantity, line.price, line.currency) == (2, Decimal("9.99"), "EUR")

    OrderLine.objects.create(order=7, product=products["tea-1"])
    assert pull_orders() == 0


def test_two_lines_of_one_product_are_both_kept(server):
    for line in (1, 2, 1, 2):
        server.view(kind="purchase", customer="c1", order=7, line=line)

    assert len(events("purchase")) == 2


def test_a_late_event_does_not_bring_back_an_erased_person(server):
    forget("c1")

    assert server.view(customer="c1", time=ago(hours=1)).json() == {"stored": False, "untracked": "erased"}
    assert not events()


def test_the_latest_rating_stands(guest):
    guest.post("ratings/", product="tea-1", rating=2)
    guest.post("ratings/", product="tea-1", rating=4.5, review="Grew on me 🍵")
    guest.post("ratings/", product="tea-1", rating=1, time=ago(hours=1))

    assert list(Rating.objects.values_list("value", "review")) == [(4.5, "Grew on me 🍵")]


def test_a_batch_with_faults_names_each_and_stores_nothing(guest):
    batch = [VIEW, VIEW | {"product": "gone"}, VIEW, VIEW | {"time": ago(days=-1)}]
    response = guest.post("events/batch/", events=batch)

    assert response.status_code == 422
    assert list(response.json()["fields"]) == ["events.1.product", "events.3.time"]
    assert not events()


@pytest.mark.parametrize(
    ("path", "body", "status", "field"),
    [
        ("events/", VIEW | {"product": "unknown"}, 422, "product"),
        ("events/", VIEW | {"product": "tea-1\0"}, 400, "product"),
        ("events/", VIEW | {"product": "\ud800"}, 400, "product"),
        ("events/", VIEW | {"quantity": float("nan")}, 400, "quantity"),
        ("events/", VIEW | {"quantity": 10**400}, 400, "quantity"),
        ("events/", VIEW | {"seconds": float("inf")}, 400, "seconds"),
        ("events/", VIEW | {"price": "NaN"}, 400, "price"),
        ("events/", VIEW | {"time": "9999-12-31T23:59:59-12:00"}, 422, "time"),
        ("events/", VIEW | {"time": "0001-01-01T00:00:00+12:00"}, 422, "time"),
        ("events/", VIEW | {"time": "2026-01-01T00:00:00"}, 400, "time"),
        ("events/", VIEW | {"idempotencyKey": "a"}, 400, "idempotencyKey"),
        ("events/", {"kind": "click", "token": f"{'0' * 32}-0-{'0' * 16}"}, 422, "token"),
        ("events/", {"kind": "cart"}, 422, "product"),
        ("events/", [VIEW], 400, "body"),
        ("events/", None, 400, "body"),
        ("events/batch/", {"events": [VIEW] * 101}, 400, "events"),
        ("events/batch/", {"events": [VIEW, {"kind": "glance"}]}, 400, "events.1.kind"),
        ("events/batch/", {"events": [VIEW, None]}, 400, "events.1"),
        ("ratings/", {"product": "tea-1", "rating": 6}, 422, "body"),
        ("ratings/", {"product": "tea-1", "rating": True}, 400, "rating"),
        ("ratings/", {"product": "tea-1", "rating": 5, "review": "x" * 10_001}, 400, "review"),
    ],
)
def test_bad_input_is_refused_by_name(guest, path, body, status, field):
    response = guest.call("post", path, json.dumps(body))

    assert (response.status_code, list(response.json()["fields"])) == (status, [field])
    assert not events()
    assert not Rating.objects.exists()


@pytest.mark.parametrize(
    ("content", "content_type", "status"),
    [
        (b"[" * 100_000, "application/json", 400),
        (b"\xff\xfe{", "application/json", 400),
        (b" " * 250_001, "application/json", 413),
        (b"kind=view&product=tea-1", "application/x-www-form-urlencoded", 415),
    ],
    ids=["nested", "not text", "large", "form"],
)
def test_a_bad_body_is_refused(guest, content, content_type, status):
    assert guest.call("post", "events/", content, content_type=content_type).status_code == status
