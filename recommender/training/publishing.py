"""Trains one algorithm, and publishes the model unless there is a reason not to."""

from collections.abc import Callable
from contextlib import suppress
from time import perf_counter

from django.utils import timezone

from recommender import store
from recommender.core import config_cache
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.core.errors import logger
from recommender.core.locks import BusyError, locked
from recommender.engine.algorithms.base import MissingDataError, Progress
from recommender.engine.data import Dataset
from recommender.engine.fitting import fit_and_validate, rejection_reason
from recommender.engine.model import Model
from recommender.models import HistoryRemoval, ModelVersion
from recommender.training.dataset import Snapshot
from recommender.training.memory import release_freed_memory
from recommender.training.run_queue import describe_error, lock_name

Status = ModelVersion.Status

_RESULT_FIELDS = (
    "status",
    "message",
    "notes",
    "seconds",
    "trained",
    "last_event",
    "last_rating",
    "format",
    "manifest",
)


def train_version(version: ModelVersion, snapshot: Callable[[], Snapshot], progress: Progress) -> None:
    """Trains a waiting version. An error is recorded in its row, and stops no other version.

    Of two workers that are given the same version, one trains it and the other returns at once.
    """
    row = ModelVersion.objects.filter(pk=version.pk)
    with suppress(BusyError), locked(lock_name(version)):
        is_claimed = row.filter(status=Status.WAITING).update(status=Status.TRAINING)
        if not is_claimed:
            return
        _try_to_train(version, snapshot, progress)
        result = {name: getattr(version, name) for name in _RESULT_FIELDS}
        # This one write publishes the model. It matches no row if the trainer was given up for dead.
        if row.filter(status=Status.TRAINING).update(**result):
            config_cache.touch()


def _try_to_train(version: ModelVersion, snapshot: Callable[[], Snapshot], progress: Progress) -> None:
    started = perf_counter()
    try:
        _train(version, snapshot(), progress)
    except MissingDataError as error:
        version.status = Status.SKIPPED
        version.message = str(error)
    except Exception as error:
        logger.exception("Could not train %s.", version.algorithm)
        version.status = Status.FAILED
        version.message = describe_error(error)
        version.manifest = ""
    version.seconds = perf_counter() - started


def _train(version: ModelVersion, snapshot: Snapshot, progress: Progress) -> None:
    progress(0, "Learning")
    algorithm = AlgorithmConfig(version.algorithm, version.settings).build()
    data = snapshot.data_for(algorithm)
    algorithm.check(data)  # before the index is built for nothing
    items = snapshot.items
    release_freed_memory()
    model, version.notes = fit_and_validate(algorithm, data, progress, items)
    release_freed_memory()  # the live model is about to be mapped beside this one
    progress(1, "Publishing")
    version.message = _rejection_reason(version, model, data) or ""
    store.save(version, model, snapshot.id_gaps)
    version.status = Status.KEPT_BACK if version.message else Status.PUBLISHED
    version.trained = timezone.now()
    version.last_event = snapshot.last_event
    version.last_rating = snapshot.last_rating


def _rejection_reason(version: ModelVersion, model: Model, data: Dataset) -> str | None:
    """Returns why the new model must not replace the live one, or None if it may."""
    serving = ModelVersion.objects.published().filter(config_key=version.config_key).first()
    if serving is None or serving.fault:
        return None
    try:
        live_model = store.load(serving)
    except Exception:
        logger.exception("Could not load %s to compare it with its successor.", serving)
        return None
    removed_count = HistoryRemoval.total_since(serving.run.created)
    return rejection_reason(model, live_model, data, removed_count)
