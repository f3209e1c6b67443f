"""Executes a planned run: the code behind the command, the tasks and the admin's buttons."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic, sleep

from recommender import store
from recommender.core.errors import log_errors, logger
from recommender.core.locks import BusyError, locked
from recommender.engine.algorithms.base import MissingDataError, Progress, named, part, silent
from recommender.models import ModelVersion, Run
from recommender.tracking.orders import pull_orders
from recommender.training.audiences import update_audiences
from recommender.training.comparison import compare
from recommender.training.dataset import Snapshot, take_snapshot
from recommender.training.fees import update_fees
from recommender.training.publishing import train_version
from recommender.training.run_queue import claim_run, describe_error, finish_run, queued_versions
from recommender.training.segments import update_segments
from recommender.training.stored_products import copy_catalog
from recommender.training.versions import retire_old_versions

_PREPARATION = 0.1  # of the progress bar
_POLL_SECONDS = 0.5

Dispatch = Callable[[ModelVersion], None]


def execute(run: Run, watch: Progress = silent) -> Run:
    """Waits for the run's turn, and then does all of it in this process."""
    with _recording_errors(run):
        while not try_to_execute(run, watch):
            watch(0, "Waiting for another run or a refresh to finish")
            for version in queued_versions():  # their workers may be gone
                execute_version(version)
            sleep(_POLL_SECONDS)
    return run


def try_to_execute(run: Run, watch: Progress = silent, dispatch: Dispatch | None = None) -> bool:
    """Executes the run. Returns False, and leaves the run waiting, while other training work goes on.

    If `dispatch` is given, it is called with each version, and has `execute_version` train that elsewhere.
    """
    with suppress(BusyError), locked():
        if claim_run(run):
            with _recording_errors(run):
                _execute_claimed_run(run, _ProgressRecorder(run, watch), dispatch)
        return True
    return False


def execute_version(version: ModelVersion) -> None:
    """Trains one version of a run that is spread over tasks. The last task to end finishes the run."""
    run = version.run
    train_version(version, take_snapshot, _progress_of(version, _ProgressRecorder(run, silent)))
    if not run.versions.unfinished().exists():
        with suppress(BusyError), locked(wait=60):
            _clean_up_and_finish(run)


def _execute_claimed_run(run: Run, report: Progress, dispatch: Dispatch | None) -> None:
    report(0, "Reading the catalogue")
    copy_catalog()
    report(_PREPARATION / 3, "Reading new orders")
    pull_orders()
    with log_errors("look for fees among the products"):
        update_fees()
    versions = list(run.versions.order_by("pk"))
    if dispatch and versions:
        run.spread = True
        run.save(update_fields=["spread"])
        for version in versions:
            dispatch(version)
    report(_PREPARATION / 2, "Reading the history")
    snapshot = _read_history(run)
    if run.kind == Run.Kind.COMPARISON:
        compare(run, snapshot, part(report, _PREPARATION, 1))
    elif not dispatch:
        for version in versions:
            train_version(version, lambda: snapshot, _progress_of(version, report))
    if run.kind == Run.Kind.FULL:
        snapshot = replace(snapshot)  # a copy without the cached item index, whose room is needed
        report(_PREPARATION if dispatch else 1, "Grouping customers and products")
        with log_errors("update the segments"):
            update_segments(snapshot)
        report(_PREPARATION if dispatch else 1, "Learning whom each product suits")
        with log_errors("update the audiences"):
            update_audiences(snapshot, run.started or run.created)
    if not run.versions.unfinished().exists():
        _clean_up_and_finish(run)


def _read_history(run: Run) -> Snapshot:
    snapshot = take_snapshot()
    run.events = len(snapshot.data.events)
    run.products = len(snapshot.data.products)
    run.customers = len(snapshot.people)
    run.save(update_fields=["events", "customers", "products"])
    return snapshot


def _clean_up_and_finish(run: Run) -> None:
    with log_errors("delete old models"):
        retire_old_versions()
        store.sweep()
    finish_run(run)


@contextmanager
def _recording_errors(run: Run) -> Iterator[None]:
    """Records an error in the run's row. An interruption is recorded too, and raised again."""
    try:
        yield
    except MissingDataError as error:
        Run.objects.filter(pk=run.pk).update(lacked_data=True)
        finish_run(run, str(error))
    except BaseException as error:
        logger.exception("Run %s failed.", run.pk)
        finish_run(run, describe_error(error))
        if not isinstance(error, Exception):
            raise


def _progress_of(version: ModelVersion, report: Progress) -> Progress:
    """Returns a version's progress callback. Each version has an equal part of the run's progress bar."""
    versions = version.run.versions
    count = versions.count()
    done = count - versions.unfinished().count()
    own = part(part(report, _PREPARATION, 1), done / count, (done + 1) / count)
    return named(version.algorithm, own)


class _ProgressRecorder:
    """Passes progress on, and writes it to the run's row for the admin, at most twice a second a step."""

    def __init__(self, run: Run, watch: Progress) -> None:
        self.row = Run.objects.filter(pk=run.pk, finished=None)
        self.watch = watch
        self.step = ""
        self.next_write = 0.0

    def __call__(self, share: float, step: str) -> None:
        self.watch(share, step)
        if monotonic() >= self.next_write or step != self.step:
            self.next_write = monotonic() + 0.5
            self.step = step
            with log_errors("record a run's progress"):
                self.row.filter(progress__lte=share).update(progress=share, step=step[:200])
