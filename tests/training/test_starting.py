from recommender import schedule
from recommender.locks import locked
from recommender.models import ModelVersion, Run
from recommender.recipes import TRENDING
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
