"""The tick trains whatever has no model that it can serve."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F

from recommender import schedule, store
from recommender.core import config_cache
from recommender.models import ModelVersion, Placement, Preferences, Run
from recommender.serving import recommend
from recommender.training.versions import make_live


def tick():
    call_command("recommender_tick")


def live_algorithms():
    return {version.algorithm for version in ModelVersion.objects.live().values()}


def upgrade():
    """Makes every stored model one of an earlier release."""
    ModelVersion.objects.update(format=store.FORMAT - 1)
    config_cache.touch()


@pytest.mark.parametrize("train_every_hours", [24, 0])
def test_a_model_of_an_older_format_is_trained_again(trained, train, products, train_every_hours, caplog):
    train("--algorithm", "content")
    Preferences.objects.update(train_every_hours=train_every_hours)
    before = live_algorithms()
    upgrade()

    assert recommend("similar", products=[products["tea-1"]])
    assert live_algorithms() == set()

    tick()
    tick()

    assert live_algorithms() == before
    assert Run.objects.count() == 3
    assert not ModelVersion.objects.outdated().exists()
    assert not ModelVersion.objects.exclude(fault="").exists()
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_a_model_of_an_older_format_cannot_be_made_live(trained):
    upgrade()

    with pytest.raises(ValueError, match="no longer"):
        make_live(ModelVersion.objects.first())


def test_a_killed_first_training_is_repeated_by_the_next_tick(history):
    run = schedule.start_training()
    Run.objects.update(status="running")  # and nobody holds the lock
    tick()

    run.refresh_from_db()
    assert run.status == "failed"
    assert (Run.objects.first().kind, Run.objects.first().status) == ("full", "succeeded")
    assert "item-cf" in live_algorithms()


def test_a_training_that_keeps_failing_is_repeated_ever_more_rarely(trained):
    Placement.objects.filter(slug="similar").update(algorithm="failing")

    def attempts_after(minutes):
        Run.objects.update(finished=F("finished") - timedelta(minutes=minutes))
        tick()
        return ModelVersion.objects.filter(algorithm="failing").count()

    assert [attempts_after(minutes) for minutes in (0, 0, 0, 6, 6, 30)] == [1, 2, 2, 3, 3, 4]
