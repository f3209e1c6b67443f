"""The Celery tasks. Each is a thin wrapper, and may safely be delivered twice."""

from functools import partial

from celery import Task, shared_task

from recommender.core.errors import log_errors
from recommender.models import ModelVersion, Run
from recommender.schedule import start_training, ticks
from recommender.schedule.broker import TIME_LIMITS, send
from recommender.training.run_queue import is_run_in_progress, is_training, next_run, queued_versions

# These replace the shop's defaults. With late acknowledgement, a broker would deliver a long training again.
_OPTIONS = {"ignore_result": True, "acks_late": False, **TIME_LIMITS}


@shared_task(name="recommender.tick", bind=True, **_OPTIONS)
def tick(task: Task) -> None:
    """Does whatever is due."""
    ticks.tick()
    _start_next_run(task)
    if not is_training():
        for version in queued_versions():  # the broker may have lost their messages
            _dispatch_version(task, version)


@shared_task(name="recommender.train", **_OPTIONS)
def train() -> None:
    """Starts a full training, and does not wait for it."""
    start_training()


@shared_task(name="recommender.run", bind=True, **_OPTIONS)
def run(task: Task, pk: int) -> None:
    """Prepares a waiting run, and gives each of its algorithms a task."""
    from recommender.training.runs import try_to_execute

    waiting = Run.objects.filter(pk=pk, status=Run.Status.WAITING).first()
    if waiting is None:
        return
    ticks.clean_up_imports()
    dispatch = None if _is_eager(task) else partial(_dispatch_version, task)
    if try_to_execute(waiting, dispatch=dispatch):
        _start_next_run(task)


@shared_task(name="recommender.train_version", bind=True, **_OPTIONS)
def train_version(task: Task, pk: int) -> None:
    """Trains one algorithm of a run."""
    from recommender.training.runs import execute_version

    version = ModelVersion.objects.filter(pk=pk, status=ModelVersion.Status.WAITING).first()
    if version is not None:
        execute_version(version)
        _start_next_run(task)


def _dispatch_version(task: Task, version: ModelVersion) -> None:
    with log_errors(f"send {version} to a worker"):
        _call(task, train_version, version.pk)


def _start_next_run(task: Task) -> None:
    waiting = next_run()
    if waiting and not is_run_in_progress():
        _call(task, run, waiting.pk)


def _call(caller: Task, task: Task, pk: int) -> None:
    """Sends the task to a worker, or runs it here if the caller did not come from a worker either."""
    if _is_eager(caller):
        task.apply([pk], throw=True)
    else:
        send(caller.app, task.name, pk)


def _is_eager(task: Task) -> bool:
    config = task.app.conf
    if task.request.called_directly and not config.broker_url:
        return True
    return bool(task.request.is_eager or config.task_always_eager)
