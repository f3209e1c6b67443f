"""The queue of runs: which one starts next, and how runs end, also when their process has died.

One run goes at a time. Its process holds the training lock, and each version that is being trained has a
lock too, so work without its lock is known to be dead. With Celery a run is `spread`: each version has a
task, and the training lock is only held to prepare the run and to end it. This module loads no numpy.
"""

from datetime import timedelta

from django.utils import timezone

from recommender.core.locks import BusyError, is_held
from recommender.models import ModelVersion, Run

Status = ModelVersion.Status

_DIED = "The trainer was stopped before it had finished: by a restart, a time limit or a lack of memory."
_NEVER_TAKEN = "No worker took this task."
_QUEUE_TIMEOUT = timedelta(hours=6)


def lock_name(work: Run | ModelVersion) -> str:
    return f"{work._meta.model_name} {work.pk}"


def next_run() -> Run | None:
    """Returns the run that has waited longest."""
    return Run.objects.filter(status=Run.Status.WAITING).order_by("pk").first()


def queued_versions() -> list[ModelVersion]:
    """Returns the versions of a spread run that no task has taken yet."""
    running = ModelVersion.objects.filter(run__spread=True, run__status=Run.Status.RUNNING)
    return list(running.filter(status=Status.WAITING).order_by("pk"))


def is_run_in_progress() -> bool:
    """Returns whether a run is going on. One that has failed in one task may still train in others."""
    fail_dead_runs()
    return Run.objects.filter(status=Run.Status.RUNNING).exists() or is_training()


def is_training() -> bool:
    return ModelVersion.objects.filter(status=Status.TRAINING).exists()


def claim_run(run: Run) -> bool:
    """Marks a waiting run as running, and returns False if another process has taken it.

    The caller holds the training lock. Raises `BusyError` while another run is in progress.
    """
    for orphan in Run.objects.filter(status=Run.Status.RUNNING, spread=False):
        finish_run(orphan, _DIED)
    if is_run_in_progress():
        raise BusyError("Another run is going on.")
    waiting = Run.objects.filter(pk=run.pk, status=Run.Status.WAITING)
    claimed = waiting.update(status=Run.Status.RUNNING, started=timezone.now())
    run.refresh_from_db()
    if claimed:
        left_over = ModelVersion.objects.filter(status=Status.WAITING, run__status=Run.Status.FAILED)
        left_over.update(status=Status.FAILED, message=_NEVER_TAKEN)
    return bool(claimed)


def fail_dead_runs() -> None:
    """Marks work whose process has died as failed. It is cheap, and safe to call at any time."""
    for version in ModelVersion.objects.filter(status=Status.TRAINING).select_related("run"):
        row = ModelVersion.objects.filter(pk=version.pk, status=Status.TRAINING)
        if not is_held(lock_name(version)) and row.update(status=Status.FAILED, message=_DIED):
            finish_run(version.run, _DIED)
    for run in Run.objects.filter(status=Run.Status.RUNNING):
        if not is_held():
            run.refresh_from_db()
            _end_if_abandoned(run)


def _end_if_abandoned(run: Run) -> None:
    """Ends a run for which nobody holds the training lock, unless its tasks are still at work."""
    states = set(run.versions.unfinished().values_list("status", flat=True))
    if not run.spread:
        finish_run(run, _DIED)
    elif not states:
        finish_run(run)
    elif states == {Status.WAITING} and run.duration and run.duration > _QUEUE_TIMEOUT:
        finish_run(run, _NEVER_TAKEN)


def finish_run(run: Run, error: str = "") -> None:
    """Ends the run unless it has ended. It has failed if there is an error, or one of its versions has."""
    failed = run.versions.filter(status=Status.FAILED).order_by("pk")
    if not error:
        error = "\n".join(f"{version.algorithm}: {version.message}" for version in failed)
    status = Run.Status.FAILED if error else Run.Status.SUCCEEDED
    open_run = Run.objects.filter(pk=run.pk, finished=None)
    ended = open_run.update(status=status, error=error, finished=timezone.now(), progress=1, step="")
    if ended and not run.spread:
        run.versions.unfinished().update(status=Status.FAILED, message=error)
    run.refresh_from_db()


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
