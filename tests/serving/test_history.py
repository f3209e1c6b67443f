from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.core.db import epoch
from recommender.engine.terms import LONGEST_HISTORY, Kind, Route
from recommender.models import Event, Rating
from recommender.serving import recommend
from recommender.serving.history import read_history
from tests.helpers import skus


def test_a_history_holds_the_persons_unrefunded_events_and_ratings_oldest_first(db):
    times = [timezone.now() - timedelta(hours=hours) for hours in (3, 2, 1)]
    Event.objects.create(
        person="ann", product="c", kind=Kind.VIEW, time=times[2], seconds=4.5, route=Route.SEARCH
    )
    Event.objects.create(
        person="ann", product="a", kind=Kind.PURCHASE, time=times[0], quantity=3, refunded="0.5"
    )
    Event.objects.create(person="ann", product="returned", kind=Kind.PURCHASE, refunded=1)
    Event.objects.create(person="bob", product="his", kind=Kind.VIEW)
    Rating.objects.create(person="ann", product="b", value=4, time=times[1])

    time, _, product, kind, amount, seconds, route = zip(*read_history("ann").rows(), strict=True)

    assert product == ("a", "b", "c")
    assert kind == (Kind.PURCHASE, Kind.RATING, Kind.VIEW)
    assert time == pytest.approx([epoch(one) for one in times], abs=0.01)
    assert amount == (2.5, 4, 1)
    assert (seconds, route) == ((0, 0, 4.5), (0, 0, Route.SEARCH))


def test_of_too_many_events_at_one_moment_the_last_stored_count(products):
    old, new, now = products["tea-0"].pk, products["tea-1"].pk, timezone.now()
    Event.objects.bulk_create(
        Event(person="ann", product=product, kind=Kind.VIEW, time=now)
        for product in [old] * 300 + [new] * LONGEST_HISTORY
    )

    assert skus(recommend("recently-viewed", customer="ann")) == ["tea-1"]
