"""Celery's way in. Each task is a thin wrapper, and may safely be delivered twice."""

from functools import partial

from celery import Task, shared_task

from recommender.core.errors import log_errors
from recommender.models import ModelVersion, Run
from recommender.schedule import start_training, ticks
from recommender.schedule.broker import send
from recommender.training.turns import is_going_on, is_training, next_run, queued_versions


@shared_task(name="recommender.tick", bind=True, ignore_result=True)
def tick(task: Task) -> None:
    ticks.tick()
    _send_next_run(task)
    if not is_training():
        for version in queued_versions():  # the broker may have lost their messages
            _hand_out(task, version)


@shared_task(name="recommender.train", ignore_result=True)
def train() -> None:
    start_training()


@shared_task(name="recommender.run", bind=True, ignore_result=True)
def run(task: Task, pk: int) -> None:
    from recommender.training.runs import try_to_execute

    for waiting in Run.objects.filter(pk=pk, status=Run.Status.WAITING):
        ticks.tidy_imports()
        if try_to_execute(waiting, hand_out=partial(_hand_out, task)):
            _send_next_run(task)


@shared_task(name="recommender.train_version", bind=True, ignore_result=True)
def train_version(task: Task, pk: int) -> None:
    from recommender.training.runs import execute_version

    for version in ModelVersion.objects.filter(pk=pk, status=ModelVersion.Status.WAITING):
        execute_version(version)
        _send_next_run(task)


def _hand_out(task: Task, version: ModelVersion) -> None:
    with log_errors(f"send {version} to a worker"):
        send(task.app, train_version.name, version.pk)


def _send_next_run(task: Task) -> None:
    if (waiting := next_run()) and not is_going_on():
        send(task.app, run.name, waiting.pk)
