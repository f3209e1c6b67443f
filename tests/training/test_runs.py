from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from recommender import schedule
from recommender.core.algorithm_config import TRENDING
from recommender.core.locks import TRAINING, BusyError, is_held, locked
from recommender.engine.terms import Kind
from recommender.models import Event, Lock, ModelVersion, Placement, Run
from recommender.serving import recommend
from recommender.training import publishing
from recommender.training.plans import plan
from recommender.training.runs import execute, execute_version, try_to_execute
from recommender.training.versions import make_live
from tests.helpers import skus
from tests.shop.stock import make_history
from tests.training.algorithms import Fickle


def outcomes():
    return dict(Run.objects.first().versions.values_list("algorithm", "status"))


def test_the_command_shows_progress_and_records_its_run(history):
    call_command("recommender_train", stdout=(output := StringIO()))

    run = Run.objects.get()
    assert (run.status, run.progress, run.kind) == ("succeeded", 1, "full")
    assert (run.events, run.customers, run.products) == (Event.objects.count(), 120, 40)
    assert outcomes() == dict.fromkeys(["trending", "item-cf", "buy-again"], "published")
    assert "% Reading the history" in output.getvalue()
    assert "item-cf: published" in output.getvalue()
    assert not Lock.objects.exists()


def test_an_empty_shop_trains_without_an_error(train):
    Placement.objects.filter(slug="for-you").update(algorithm="auto")
    train()

    assert Run.objects.get().status == "succeeded"
    assert set(outcomes().values()) <= {"skipped", "published"}


@pytest.mark.parametrize("kind", [Kind.VIEW, Kind.CART, Kind.WISHLIST])
def test_a_shop_with_one_kind_of_event_trains(history, train, kind):
    Event.objects.update(kind=kind, order=None)
    train()

    assert outcomes() == {"trending": "published", "item-cf": "published", "buy-again": "skipped"}


def test_the_live_model_stays_when_training_yields_nothing(trained, train):
    live = list(ModelVersion.objects.published())
    Event.objects.all().delete()
    train()

    assert outcomes()["item-cf"] == "skipped"
    assert list(ModelVersion.objects.published()) == live


def test_an_unknown_algorithm_is_refused_with_the_choices(train):
    with pytest.raises(CommandError, match=r"Choose from: .*item-cf"):
        train("--algorithm", "magic")
    assert not Run.objects.exists()


def test_a_failing_algorithm_fails_the_run_but_not_the_others(history, train):
    Placement.objects.filter(slug="for-you").update(algorithm="failing")

    with pytest.raises(CommandError, match="failing: MemoryError: No room"):
        train()

    assert Run.objects.get().status == "failed"
    assert [outcomes()[name] for name in ("failing", "item-cf")] == ["failed", "published"]


def test_a_clearly_worse_model_is_kept_back_and_can_be_published_by_hand(products, train, monkeypatch):
    make_history(products, customers=600)
    Placement.objects.filter(slug="for-you").update(algorithm="fickle")
    train("--algorithm", "fickle")
    good = skus(recommend("for-you", customer="c1"))
    monkeypatch.setattr(Fickle, "is_confused", True)
    train("--algorithm", "fickle")

    worse = ModelVersion.objects.filter(algorithm="fickle").first()
    assert worse.status == "kept-back"
    assert "live model" in worse.message
    assert skus(recommend("for-you", customer="c1")) == good

    make_live(worse)
    assert skus(recommend("for-you", customer="c1")) != good


def test_an_interrupted_run_fails_and_frees_the_lock(history):
    def interrupt(share, step):
        if step.startswith("item-cf"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        execute(plan(), interrupt)

    assert Run.objects.get().status == "failed"
    assert not ModelVersion.objects.unfinished().exists()
    assert not is_held()


def test_a_run_waits_for_the_lock(history):
    Lock.objects.create(name=TRAINING, holder="elsewhere 1 a", expires=timezone.now() + timedelta(minutes=1))
    with pytest.raises(BusyError), locked():
        pass

    def release(share, step):
        if step.startswith("Waiting"):
            Lock.objects.all().delete()

    assert execute(plan([TRENDING]), release).status == "succeeded"


def test_a_run_on_a_machine_that_died_fails_when_its_lease_ends(history):
    run = plan()
    Run.objects.update(status="running", started=timezone.now())
    Lock.objects.create(name=TRAINING, holder="elsewhere 1 a", expires=timezone.now() + timedelta(minutes=1))
    schedule.status()
    assert Run.objects.get().status == "running"

    Lock.objects.update(expires=timezone.now())
    schedule.status()

    run.refresh_from_db()
    assert (run.status, set(outcomes().values())) == ("failed", {"failed"})
    assert "stopped" in run.error


def test_a_trainer_that_was_given_up_for_dead_publishes_nothing(history):
    def lose_the_lease(share, step):
        if step.endswith("Publishing"):
            Lock.objects.update(expires=timezone.now())
            schedule.status()

    assert execute(plan([TRENDING]), lose_the_lease).status == "failed"
    assert not ModelVersion.objects.published().exists()


def test_a_spread_run_keeps_its_turn_until_its_last_version_is_done(history, monkeypatch):
    fits, fit = [], publishing.fit_and_validate
    monkeypatch.setattr(publishing, "fit_and_validate", lambda *given: fits.append(1) or fit(*given))
    handed, first, second = [], plan(), plan([TRENDING])
    assert try_to_execute(first, dispatch=handed.append)

    for version in handed:
        assert not try_to_execute(second)
        execute_version(version)
        execute_version(version)

    assert len(fits) == len(handed) == 3
    assert Run.objects.get(pk=first.pk).status == "succeeded"
    assert try_to_execute(second)


def test_the_command_takes_over_from_workers_that_are_gone(history, train):
    try_to_execute(plan(), dispatch=lambda version: None)
    train()

    assert list(Run.objects.values_list("status", flat=True)) == ["succeeded"] * 2
