import threading

import pytest
from django.db import transaction

from recommender import schedule
from recommender.core.algorithm_config import TRENDING
from recommender.core.locks import locked
from recommender.models import ModelVersion, Run
from tests.waiting import eventually


def ended(run):
    eventually(lambda: Run.objects.get(pk=run.pk).finished)
    return Run.objects.get(pk=run.pk)


def test_without_celery_a_run_waits_its_turn_in_another_process(transactional_db, history):
    with locked():
        run = schedule.start_training([TRENDING])
        assert schedule.start_training([TRENDING]) == run
        assert Run.objects.get().status == Run.Status.WAITING
    assert (ended(run).status, ended(run).error) == (Run.Status.SUCCEEDED, "")
    assert ModelVersion.objects.published().get().algorithm == "trending"


def test_a_trainer_that_cannot_start_fails_its_run(transactional_db, settings, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "no.such.settings")
    settings.SETTINGS_MODULE = None
    threads = threading.active_count()

    assert "exit code 1" in ended(schedule.start_training()).error
    eventually(lambda: threading.active_count() <= threads)  # the one that watched it still reads the run


def test_a_run_that_is_rolled_back_starts_nothing(transactional_db, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda *arguments, **options: pytest.fail("Started"))
    with transaction.atomic():
        schedule.start_training()
        transaction.set_rollback(True)

    assert not Run.objects.exists()
