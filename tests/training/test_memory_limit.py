"""RECOMMENDER_TRAINING_MEMORY_MB makes training read a sample of a history that would not fit."""

from datetime import timedelta

import numpy as np
import pytest
from django.core.management import CommandError
from django.utils import timezone

from recommender import store
from recommender.engine.terms import Kind, Purpose
from recommender.models import Event, ModelVersion, Rating, Run
from recommender.training.dataset import take_snapshot
from recommender.training.refresh import refresh
from recommender.training.sampling import megabytes_needed
from recommender.training.stored_products import copy_catalog


@pytest.fixture
def set_limit(settings, products):
    """Leaves room for 1,000 events of as many customers, or for about 4,000 of a few."""

    def set_it():
        settings.RECOMMENDER_TRAINING_MEMORY_MB = megabytes_needed(1000, 1000, len(products))
        return settings.RECOMMENDER_TRAINING_MEMORY_MB

    copy_catalog()
    return set_it


def add_events(product, count, kind=Kind.VIEW, days=0, person="guest-{}", step=timedelta(seconds=1)):
    """Adds events of different people, the newest first."""
    newest = timezone.now() - timedelta(days=days)
    Event.objects.bulk_create(
        Event(
            person=person.format(number),
            product=product.pk,
            kind=kind,
            order=f"{days}-{number}" if kind == Kind.PURCHASE else None,
            time=newest - number * step,
        )
        for number in range(count)
    )


def trending_versions():
    return ModelVersion.objects.filter(algorithm="trending").order_by("-pk")


def test_a_history_that_fits_is_read_whole(history, products, set_limit):
    add_events(products["tea-1"], 1500, person="regular")
    set_limit()

    data = take_snapshot().data

    assert len(data.events) == Event.objects.count()
    assert data.sample_share == 1


def test_the_sample_is_the_newest_of_each_kind(products, set_limit):
    tea = products["tea-1"]
    add_events(tea, 3000)
    add_events(tea, 100, Kind.PURCHASE, days=300, person="buyer-{}")
    now = timezone.now()
    Rating.objects.bulk_create(
        Rating(person=f"rater-{n}", product=tea.pk, value=5, time=now - timedelta(hours=n))
        for n in range(900)
    )
    set_limit()

    snapshot = take_snapshot()

    counts = np.bincount(snapshot.data.events.kind)
    assert counts[Kind.PURCHASE] == 100
    assert 400 < counts[Kind.VIEW] == pytest.approx(counts[Kind.RATING], abs=1)
    newest = {f"guest-{n}" for n in range(counts[Kind.VIEW])} | {f"buyer-{n}" for n in range(100)}
    assert set(snapshot.people) == newest | {f"rater-{n}" for n in range(counts[Kind.RATING])}


@pytest.mark.parametrize("person", ["buyer-{}", ""], ids=["named", "nameless"])
def test_the_limit_is_kept_when_all_orders_have_one_date(products, set_limit, person):
    add_events(products["tea-1"], 2000, Kind.PURCHASE, person=person, step=timedelta(0))
    limit = set_limit()

    snapshot = take_snapshot()

    assert len(snapshot.data.events) > 900
    assert megabytes_needed(len(snapshot.data.events), len(snapshot.people), len(products)) <= limit


def test_sampling_is_not_taken_for_lost_history_but_a_loss_still_is(products, set_limit, train):
    add_events(products["tea-1"], 7000, Kind.PURCHASE, person="")
    train("--algorithm", "trending")
    set_limit()

    train("--algorithm", "trending")
    assert Run.objects.latest("pk").events <= 1000
    assert trending_versions()[0].status == ModelVersion.Status.PUBLISHED

    Event.objects.filter(pk__gt=Event.objects.earliest("pk").pk + 1100).delete()
    train("--algorithm", "trending")
    assert "Has history been lost?" in trending_versions()[0].message


def test_a_refresh_samples_a_large_import_and_moves_past_it(products, set_limit, train):
    add_events(products["tea-1"], 10, Kind.PURCHASE, days=9, person="first-{}")
    set_limit()
    train("--algorithm", "trending")
    add_events(products["tea-2"], 1500, Kind.PURCHASE, person="", days=1)
    add_events(products["tea-3"], 2500, Kind.PURCHASE, person="", days=2)

    refresh()

    version = trending_versions()[0]
    model = store.load(version)
    best = model.best_keys(model.query(Purpose.TRENDING, timezone.now().timestamp()))
    assert best[0] == str(products["tea-2"].pk)
    assert str(products["tea-3"].pk) not in best
    assert version.last_event == Event.objects.latest("pk").pk


@pytest.mark.parametrize("limit", [100, "2 GB"])
def test_an_unusable_limit_is_refused_with_the_least_that_would_do(history, settings, train, limit):
    settings.RECOMMENDER_TRAINING_MEMORY_MB = limit

    with pytest.raises(CommandError, match=r"must be a number of at least \d+"):
        train()
