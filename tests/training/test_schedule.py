from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from recommender import privacy, schedule
from recommender.engine.terms import Kind
from recommender.models import Event, ModelVersion, Placement, Preferences, Run, Watermark
from tests.shop.models import OrderLine


def tick():
    call_command("recommender_tick")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("every", "last", "due"),
    [
        (24, "2026-01-10 02:59", "2026-01-10 03:00"),
        (24, "2026-01-10 03:00", "2026-01-11 03:00"),
        (24, "2026-03-28 03:00", "2026-03-29 02:00"),  # London's clocks go forward
        (24, "2026-10-24 02:00", "2026-10-25 03:00"),
        (6, "2026-01-10 10:00", "2026-01-10 15:00"),
        (168, "2026-01-10 10:00", "2026-01-12 03:00"),
    ],
)
def test_trainings_follow_the_shops_clock(every, last, due):
    Preferences.objects.update(train_every_hours=every)
    Run.objects.create(created=at(last))
    Run.objects.create(kind="comparison")

    assert schedule.status().next_training.astimezone(UTC) == at(due)


def test_the_status_says_when_the_schedule_is_silent():
    assert (schedule.status().last_fired, schedule.status().is_overdue) == (None, True)
    tick()
    assert not schedule.status().is_overdue
    Watermark.objects.update(time=timezone.now() - timedelta(hours=1))
    assert schedule.status().is_overdue


def test_the_tick_trains_when_it_is_due_and_only_then(history):
    tick()
    tick()
    assert Run.objects.get().status == "succeeded"

    Run.objects.update(created=timezone.now() - timedelta(days=9))
    tick()
    tick()
    assert Run.objects.count() == 2


def test_the_tick_trains_a_newly_chosen_algorithm(trained):
    Placement.objects.filter(slug="similar").update(algorithm="content")
    tick()
    tick()

    assert [one.algorithm for one in Run.objects.get(kind="partial").versions.published()] == ["content"]


def test_with_training_off_the_tick_still_does_the_rest(trained, products):
    Preferences.objects.update(train_every_hours=0)
    Run.objects.update(created=timezone.now() - timedelta(days=9))
    OrderLine.objects.create(order=1, product=products["tea-1"])
    Event.objects.create(person="old", product="1", kind=Kind.VIEW, time=timezone.now() - timedelta(days=999))
    tick()

    assert Run.objects.count() == 1
    assert schedule.status().next_training is None
    assert Event.objects.filter(order="1").exists()
    assert not Event.objects.filter(person="old").exists()
    assert not ModelVersion.objects.published().filter(refreshed=None).exists()


def test_an_erasure_brings_a_training_even_with_training_off(trained, settings):
    settings.RECOMMENDER_ERASURE_DAYS = 3
    Preferences.objects.update(train_every_hours=0)
    Run.objects.update(created=timezone.now() - timedelta(days=9))
    privacy.forget("c1")
    tick()

    assert Run.objects.first().customers == 119


def test_the_tick_runs_what_was_left_waiting(trained):
    run = schedule.start_comparison(["trending", "item-cf"])
    tick()

    run.refresh_from_db()
    assert (run.status, run.error) == ("succeeded", "")


def test_a_failing_chore_does_not_stop_the_others(trained, forgiving, monkeypatch, caplog):
    monkeypatch.setattr("tests.shop.catalog.ShopCatalog.purchases", lambda *arguments: 1 / 0)
    Event.objects.create(person="new", product=Event.objects.first().product, kind=Kind.VIEW)
    tick()

    assert "Could not read new orders" in caplog.text
    assert not ModelVersion.objects.published().filter(refreshed=None).exists()
