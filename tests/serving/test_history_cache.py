"""A history that a worker keeps in memory is always the one in the database."""

import random
import weakref
from datetime import timedelta
from io import StringIO
from time import monotonic

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from recommender import privacy, testing
from recommender.core.products import key_of
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Event, EventEdit
from recommender.serving import recommend
from recommender.serving.history import read_history
from recommender.serving.history_cache import NEWEST_EVENTS, history_cache
from recommender.tracking import track
from recommender.tracking.joining import join
from recommender.tracking.orders import pull_orders
from recommender.tracking.pages import record_reading_time
from tests.shop.models import OrderLine, Product


@pytest.fixture
def tea(products):
    return Product.objects.get(sku="tea-1")


def add_views(person, count, days_ago=0):
    time = timezone.now() - timedelta(days=days_ago)
    Event.objects.bulk_create(
        Event(person=person, product=str(number % 7), kind=Kind.VIEW, time=time) for number in range(count)
    )


def assert_is_current(person="ann"):
    remembered = read_history(person)
    testing.reset()
    fresh = read_history(person)
    assert remembered.rows() == fresh.rows()
    assert (remembered.withdrawn, remembered.is_cut_short) == (fresh.withdrawn, fresh.is_cut_short)
    return remembered


def bury_and_remember(person="ann"):
    """Adds so many events that the earlier ones are not among those that are read every time."""
    add_views(person, 3 * NEWEST_EVENTS)
    return read_history(person)


@pytest.mark.parametrize("length", [50, LONGEST_HISTORY + 5])
def test_after_a_new_event_only_the_newest_are_read(db, length):
    add_views("ann", length, days_ago=1)
    read_history("ann")
    add_views("ann", 1)

    with CaptureQueriesContext(connection) as queries:
        history = read_history("ann")

    (sql,) = [query["sql"] for query in queries if "newest_events" in query["sql"]]
    assert "whole_history" in sql
    assert len(history.product) == min(length + 1, LONGEST_HISTORY)


@pytest.mark.parametrize("length", [50, LONGEST_HISTORY - 10])
def test_rows_that_come_and_go_behind_the_workers_back_are_noticed(db, length):
    draw = random.Random(length)
    add_views("ann", length, days_ago=5)
    for _ in range(25):
        read_history("ann")
        ids = list(Event.objects.filter(person="ann").values_list("pk", flat=True))
        count = draw.choice([1, 1, 2, 25])
        if draw.random() < 0.4:
            Event.objects.filter(pk__in=draw.sample(ids, min(count, len(ids)))).delete()
        if draw.random() < 0.8:
            add_views("ann", count, days_ago=draw.choice([0, 0, 3, 9]))
        assert_is_current()


def test_a_refund_and_a_removed_wish_reach_it(tea):
    track(None, "purchase", tea, customer="ann", order=1)
    track(None, "wishlist", tea, customer="bob")
    bury_and_remember("ann")
    bury_and_remember("bob")

    track(None, "refund", tea, order=1)
    track(None, "unwishlist", tea, customer="bob")

    assert read_history("ann").withdrawn == read_history("bob").withdrawn == {key_of(tea)}


def test_a_change_in_the_shops_own_orders_reaches_it(tea):
    OrderLine.objects.create(order=1, product=tea, visitor="visitor:1", quantity=2)
    pull_orders()
    bury_and_remember("visitor:1")

    OrderLine.objects.update(refunded=1)
    pull_orders()

    assert assert_is_current("visitor:1").for_engine.quantity[0] == 1


def test_an_imported_refund_and_its_undoing_reach_it(tea, tmp_path):
    def run(*arguments):
        call_command("recommender_import", *arguments, stdout=StringIO())

    header = "customer,order,sku,date,qty,status\n"
    for status in ("paid", "refunded"):
        (tmp_path / f"{status}.csv").write_text(f"{header}ann,1,tea-1,2024-01-01,2,{status}")
    run(tmp_path / "paid.csv")
    bury_and_remember()

    run(tmp_path / "refunded.csv")
    assert read_history("ann").withdrawn == {key_of(tea)}
    run("--undo")
    assert not read_history("ann").withdrawn


def test_reading_time_ratings_and_a_guests_past_reach_it(tea):
    add_views("visitor:1", 1, days_ago=2)
    bury_and_remember()

    record_reading_time("ann", "1", 12)
    track(None, "rating", tea, customer="ann", rating=5)
    history = assert_is_current()
    assert 12 in history.for_engine.seconds
    assert history.ratings == {key_of(tea): 5}

    join("visitor:1", "ann")
    assert len(assert_is_current().product) == len(history.product) + 1


@pytest.mark.parametrize("withdraw", [privacy.forget, lambda person: privacy.set_objection(person, True)])
def test_erasure_and_objection_drop_it_from_memory(db, withdraw):
    bury_and_remember()
    assert history_cache().take("ann")
    read_history("ann")

    withdraw("ann")

    assert history_cache().take("ann") is None


def test_notes_of_edits_are_pruned(db):
    EventEdit.objects.bulk_create([EventEdit(person="ann"), EventEdit(person="bob")])
    EventEdit.objects.filter(person="ann").update(time=F("time") - 2 * EventEdit.KEPT_FOR)

    privacy.prune()

    assert [edit.person for edit in EventEdit.objects.all()] == ["bob"]


def test_a_remembered_history_gets_the_list_that_a_fresh_one_gets(trained):
    draw = random.Random(0)
    keys = [key_of(product) for product in Product.objects.all()] + ["unknown"]
    start = timezone.now() - timedelta(days=1)

    def add_events(count, product_keys):
        for _ in range(count):
            kind, refunded = draw.choice([(Kind.VIEW, 0), (Kind.PURCHASE, 0), (Kind.PURCHASE, 1)])
            time = start + timedelta(minutes=Event.objects.filter(person="ann").count())
            Event.objects.create(
                person="ann", product=draw.choice(product_keys), kind=kind, refunded=refunded, time=time
            )

    add_events(3 * NEWEST_EVENTS, keys[:3])
    for _ in range(8):
        recommend("for-you", customer="ann")
        add_events(draw.choice([1, 3]), keys)
        remembered = [(one.product, one.reason) for one in recommend("for-you", customer="ann")]
        testing.reset()
        assert remembered == [(one.product, one.reason) for one in recommend("for-you", customer="ann")]
        assert remembered


def test_an_expired_history_leaves_memory_although_its_person_never_returns(db, monkeypatch):
    numbers = weakref.ref(bury_and_remember("ann").numbers)
    assert numbers() is not None

    monkeypatch.setattr("recommender.serving.history_cache.monotonic", lambda: monotonic() + 3600)
    read_history("bob")

    assert numbers() is None
