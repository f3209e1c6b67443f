"""Each worker's live models. A new one is loaded in the background, while the one before it serves."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from time import monotonic

from django.db import DatabaseError, connections

from recommender import store
from recommender.core import config_cache
from recommender.core.algorithm_config import algorithm_class
from recommender.core.db import db_timeout
from recommender.core.errors import logger
from recommender.core.runtime import State, worker
from recommender.engine.model import Model
from recommender.models import ModelVersion
from recommender.store import cache

RETRY_SECONDS = 30.0  # after a model has failed to load
_DATABASE_RETRY_SECONDS = 2.0
_SWAP_WAIT_SECONDS = 0.15  # how long lists wait for a new model, where an older one can serve
_FIRST_WAIT_SECONDS = 1.5
_SWEEP_SECONDS = 3600.0


@dataclass(frozen=True, eq=False)
class LoadedModel:
    version: ModelVersion
    model: Model
    reads_traits: bool


@dataclass
class _Load:
    """One attempt to load a model."""

    is_retry: bool
    max_wait: float
    started: float = field(default_factory=monotonic)
    outcome: Future[LoadedModel] = field(default_factory=Future)
    is_reported: bool = False

    def time_left(self, waiting_since: float | None) -> float | None:
        if waiting_since is None:
            return None
        return max(min(self.started, waiting_since) + self.max_wait - monotonic(), 0)

    def is_due_for_retry(self) -> bool:
        if not self.outcome.done() or self.outcome.exception() is None:
            return False
        if isinstance(self.outcome.exception(), DatabaseError):
            return monotonic() > self.started + _DATABASE_RETRY_SECONDS
        return monotonic() > self.started + RETRY_SECONDS


@dataclass
class _Loader:
    loads: dict[str, dict[tuple[int, str], _Load]] = field(
        default_factory=dict
    )  # by config key, then `_identity`
    lock: Lock = field(default_factory=Lock)
    next_sweep: float = 0.0


_loader = worker.state(_Loader)
_live_models: State[dict[str, LoadedModel]] = worker.state(dict, survives_fork=True)  # by config key


def is_published(config_key: str) -> bool:
    return config_key in _published_versions()


def live_model(config_key: str, waiting_since: float | None) -> LoadedModel | None:
    """Returns the newest published model that loads.

    The time that an HTTP request may wait for models runs from `waiting_since`. With None there is no limit.
    """
    _sweep_if_due()
    versions = _published_versions().get(config_key, ())
    current = _live_models().get(config_key)
    for version in versions:
        if current and _identity(current.version) == _identity(version):
            return current
        load = _start_load(version, _SWAP_WAIT_SECONDS if current else _FIRST_WAIT_SECONDS)
        try:
            error = load.outcome.exception(load.time_left(waiting_since))
        except TimeoutError:
            return current
        _report(load, version, error)
        if error is None:
            return _make_live(load.outcome.result())
        if current and current.version.pk == version.pk:
            return current  # as it was before a refresh that does not load
    _live_models().pop(config_key, None)
    return None


def _make_live(loaded: LoadedModel) -> LoadedModel:
    """Starts to serve a model, and lets go of those that it replaces."""
    version = loaded.version
    loader = _loader()
    with loader.lock:
        loads = loader.loads.get(version.config_key, {})
        for pk, manifest in list(loads):
            if pk < version.pk:
                del loads[pk, manifest]
    _live_models()[version.config_key] = loaded
    return loaded


@config_cache.cached
def _published_versions() -> dict[str, list[ModelVersion]]:
    """Returns the published versions by config key, and lets go of all other models."""
    versions: dict[str, list[ModelVersion]] = {}
    for version in ModelVersion.objects.published().defer("notes"):
        versions.setdefault(version.config_key, []).append(version)

    loader = _loader()
    with loader.lock:
        for config_key, loads in loader.loads.items():
            published = {_identity(version) for version in versions.get(config_key, ())}
            for identity in loads.keys() - published:
                del loads[identity]
            if not published:
                _live_models().pop(config_key, None)
    return versions


def _identity(version: ModelVersion) -> tuple[int, str]:
    """A refresh keeps the version's row, and changes its manifest."""
    return version.pk, version.manifest


def _start_load(version: ModelVersion, max_wait: float) -> _Load:
    """Returns the version's load, which it starts if there is none or a failed one is due again."""
    loader = _loader()
    with loader.lock:
        loads = loader.loads.setdefault(version.config_key, {})
        previous = loads.get(_identity(version))
        if previous is None:
            load = _Load(is_retry=False, max_wait=max_wait)
        elif previous.is_due_for_retry():
            load = _Load(is_retry=True, max_wait=_SWAP_WAIT_SECONDS)
        else:
            return previous
        loads[_identity(version)] = load
        worker.start_thread("model-loader", _load, version, load.outcome)
    return load


def _load(version: ModelVersion, outcome: Future[LoadedModel]) -> None:
    try:
        model = store.load(version)
        outcome.set_result(LoadedModel(version, model, algorithm_class(version.algorithm).reads_traits))
    except Exception as error:
        logger.exception("Could not load the model %s.", version)
        outcome.set_exception(error)
    finally:
        connections.close_all()


def _report(load: _Load, version: ModelVersion, error: BaseException | None) -> None:
    """Tells the admin of a fault, and of its end. A database that is away says nothing about the model."""
    if load.is_reported or isinstance(error, DatabaseError):
        return
    if error is None and not load.is_retry:
        return
    load.is_reported = True
    fault = ""
    if error is not None:
        fault = str(error) or type(error).__name__
    with suppress(DatabaseError), db_timeout():
        ModelVersion.objects.filter(pk=version.pk, manifest=version.manifest).update(fault=fault)


def _sweep_if_due() -> None:
    """Now and then, deletes the files of old models from this machine's cache folder."""
    loader = _loader()
    if monotonic() >= loader.next_sweep:
        loader.next_sweep = monotonic() + _SWEEP_SECONDS
        worker.start_thread("sweeper", cache.sweep)
