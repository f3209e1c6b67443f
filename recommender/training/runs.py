"""Carries out a planned run: the one function behind the command, the task and the admin's button."""

from time import monotonic

from django.utils import timezone

from recommender import store
from recommender.engine.algorithms.base import Progress, silent
from recommender.models import ModelVersion, Run
from recommender.shield import logger, shield
from recommender.tracking.orders import pull_orders
from recommender.training.dataset import Snapshot, take_snapshot
from recommender.training.listings import copy_catalog
from recommender.training.locks import locked
from recommender.training.publishing import describe_error, train_version
from recommender.training.versions import retire_old_versions

_PREPARATION = 0.1  # of the progress bar


def execute(run: Run, watch: Progress = silent) -> Run:
    """Raises `BusyError`, and leaves the run waiting, while other training work goes on."""
    with locked():
        fail_dead_runs()
        if not _claim(run):
            return run
        try:
            _train(run, _Reporter(run, watch))
        except BaseException as error:
            logger.exception("Training run %s failed.", run.pk)
            _finish(run, describe_error(error))
            if not isinstance(error, Exception):
                raise
        else:
            failed = run.versions.filter(status=ModelVersion.Status.FAILED)
            _finish(run, "\n".join(f"{version.algorithm}: {version.message}" for version in failed))
    return run


def fail_dead_runs() -> None:
    """For whoever holds the lock, or finds it free: no run can be going on."""
    for run in Run.objects.filter(status=Run.Status.RUNNING):
        _finish(run, "The trainer stopped before it had finished. It may have run out of memory.")


def _claim(run: Run) -> bool:
    """Only one of two workers that were given the same run succeeds."""
    waiting = Run.objects.filter(pk=run.pk, status=Run.Status.WAITING)
    claimed = waiting.update(status=Run.Status.RUNNING, started=timezone.now())
    run.refresh_from_db()
    return bool(claimed)


def _train(run: Run, report: Progress) -> None:
    snapshot = _prepare(run, report)
    versions = list(run.versions.order_by("pk"))
    width = (1 - _PREPARATION) / len(versions)
    for number, version in enumerate(versions):
        train_version(
            version, snapshot, _part(report, _PREPARATION + number * width, width, version.algorithm)
        )
    retire_old_versions()
    store.sweep()


def _prepare(run: Run, report: Progress) -> Snapshot:
    report(0, "Reading the catalogue")
    copy_catalog()
    report(_PREPARATION / 3, "Reading new orders")
    pull_orders()
    report(_PREPARATION / 2, "Reading the history")
    snapshot = take_snapshot()
    run.events, run.products = len(snapshot.data.events), len(snapshot.data.products)
    run.customers = len(snapshot.people)
    run.save(update_fields=["events", "customers", "products"])
    return snapshot


def _finish(run: Run, error: str) -> None:
    unfinished = run.versions.filter(status__in=[ModelVersion.Status.WAITING, ModelVersion.Status.TRAINING])
    unfinished.update(status=ModelVersion.Status.FAILED, message=error)
    run.status, run.error = Run.Status.FAILED if error else Run.Status.SUCCEEDED, error
    run.finished, run.progress, run.step = timezone.now(), 1, ""
    run.save()


def _part(report: Progress, start: float, width: float, name: str) -> Progress:
    return lambda share, step: report(start + share * width, f"{name}: {step}")


class _Reporter:
    """Passes progress on, and writes it to the run's row for the admin, at most twice a second."""

    def __init__(self, run: Run, watch: Progress) -> None:
        self.run, self.watch, self.next_write = run, watch, 0.0

    def __call__(self, share: float, step: str) -> None:
        self.watch(share, step)
        if monotonic() >= self.next_write or step != self.run.step:
            self.next_write, self.run.step = monotonic() + 0.5, step
            with shield("record a run's progress"):
                Run.objects.filter(pk=self.run.pk).update(progress=share, step=step[:200])
