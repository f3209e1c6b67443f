"""A page's lists share one row, and each can still be found, counted and marked by itself."""

import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from uuid import UUID, uuid4

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone

from recommender import privacy
from recommender.core.runtime import worker
from recommender.models import Click, Impression, ServedPage
from recommender.tracking import backlog, outbox
from recommender.tracking.impressions import record_impressions
from recommender.tracking.pages import click_row, mark_seen
from tests.helpers import impressions, the_impression
from tests.outages import missing

pytestmark = pytest.mark.django_db


def a_list(**fields):
    return Impression(**{"person": "ann", "placement": "for-you", "products": ["1", "2"]} | fields)


def serve(*lists):
    """Records the lists one at a time in one request, as inline tags do."""
    with outbox.Outbox() as pending:
        recorded = [record_impressions([impression])[0] for impression in lists]
    outbox.deliver(pending)
    return recorded


def test_any_requests_lists_are_found_marked_and_counted_one_by_one():
    rng = random.Random(0)
    expected = []
    for _ in range(20):
        lists = []
        for _ in range(rng.choice([1, 3, 25])):
            lists.append(
                a_list(
                    person=rng.choice(["ann", "ann", "ann", "bob"]),
                    placement=rng.choice(["for-you", "similar", "similar", "footer", "listing"]),
                    algorithm=rng.choice(["auto", "our-own"]),
                    fallback=rng.choice(["", "short"]),
                    filled=rng.randrange(3),
                    products=rng.sample(["1", "70000", "tea-1", str(UUID(int=7))], 2),
                )
            )
        recorded = serve(*lists)
        on_screen = [one.id for one in recorded if rng.random() < 0.5]
        mark_seen("ann", on_screen[::2])
        mark_seen("ann", on_screen[1::2])
        expected += [replace(one, seen=one.person == "ann" and one.id in on_screen) for one in recorded]

    assert len({one.id for one in expected}) == len(impressions()) == len(expected)
    assert [ServedPage.objects.find_impression(one.id) for one in expected] == expected
    served = Counter((one.placement, one.algorithm, one.fallback) for one in expected)
    seen = Counter((one.placement, one.algorithm, one.fallback) for one in expected if one.seen)
    counts = {(*group, served[group], seen[group]) for group in served}
    assert set(ServedPage.objects.count_impressions()) == counts
    with_footer = ServedPage.objects.showing(["footer"])
    assert {page.pk for page in with_footer} == {
        page.pk for page in ServedPage.objects.all() if any(row[0] == "footer" for row in page.layout)
    }


def test_every_id_is_one_that_the_database_takes_and_sorts_by_time():
    """MariaDB stores zeros for a UUID whose version and variant bits it does not like."""
    ids = []
    for days in range(200):
        worker.reset()  # for a new serial number
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            impression = a_list(products=[str(days)])
            ids.append(record_impressions([impression])[0].id if days % 2 else impression.id)

    Click.objects.bulk_create((Click(impression=one, position=0) for one in ids[::-1]), ignore_conflicts=True)

    assert list(Click.objects.order_by("impression").values_list("impression", flat=True)) == ids


def test_a_list_outside_a_request_is_written_at_once():
    for _ in range(2):
        record_impressions([a_list()])

    assert ServedPage.objects.count() == 2


def test_many_pages_of_one_moment_are_all_stored():
    now = timezone.now()

    record_impressions(a_list(person=str(number), time=now) for number in range(5000))

    assert ServedPage.objects.count() == 5000


def test_a_page_that_lost_its_id_to_another_gives_no_click_on_the_others_list():
    (stored,) = serve(a_list())
    rival = ServedPage(id=ServedPage.objects.get().id, time=stored.time, person="bob")
    lost = rival.add(a_list(person="bob", products=["3", "4", "5"]))

    outbox.post(lambda: [rival])

    assert the_impression() == stored
    assert click_row("bob", lost.id, 2) is None


@pytest.mark.parametrize("made_up", [UUID(int=0), uuid4(), UUID("ffffffff-ffff-8fff-bfff-ffffffffffff")])
def test_a_made_up_id_marks_nothing(made_up):
    serve(a_list())

    mark_seen("ann", [made_up])

    assert not the_impression().seen


@pytest.mark.parametrize("has_zones", [True, False])
def test_pages_are_found_by_time(settings, has_zones):
    settings.USE_TZ = has_zones
    edge = timezone.now().replace(microsecond=0)
    earlier, later = (Impression.objects.create(products=[], time=edge - timedelta(0, 0, n)) for n in (1, 0))

    assert list(ServedPage.objects.before(edge).impressions()) == [earlier]
    assert list(ServedPage.objects.since(edge).impressions()) == [later]


def test_a_shops_own_impression_keeps_its_id_and_time():
    impression = a_list(id=uuid4(), time=timezone.now() - timedelta(days=900))

    impression.save()

    assert the_impression() == impression
    assert click_row("ann", impression.pk, 1).product == "2"


def test_an_export_and_pruning_go_by_lists():
    long_ago = timezone.now() - timedelta(days=500)
    recorded = serve(a_list(time=long_ago), a_list(placement="similar", fallback="busy"))

    first, second = privacy.export_person("ann")["impressions"]

    assert [first["id"], second["id"]] == [str(one.id) for one in recorded]
    assert (second["placement"], second["fallback"]) == ("similar", "the server was too busy")
    assert privacy.prune()["impressions"] == 2
    assert not impressions()


@pytest.mark.django_db(transaction=True)
def test_a_page_waits_in_the_backlog_whole(forgiving):
    with missing(ServedPage):
        recorded = serve(a_list(), a_list(placement="footer", products=["tea-1"]))

    backlog.flush()

    assert impressions() == recorded


@pytest.mark.django_db(transaction=True)
def test_a_rollback_does_not_take_the_requests_later_lists_with_it():
    with outbox.Outbox() as pending:
        with transaction.atomic():
            record_impressions([a_list()])
            transaction.set_rollback(True)
        (later,) = record_impressions([a_list(placement="trending")])
    outbox.deliver(pending)

    assert later in impressions()
