"""Each worker's live models. A new one is loaded in the background, while the one before it serves."""

import os
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock, Thread
from time import monotonic

from django.db import DatabaseError, connections

from recommender import store
from recommender.core import config_cache
from recommender.core.algorithm_config import algorithm_class
from recommender.core.db import db_timeout
from recommender.core.errors import logger
from recommender.engine.model import Model
from recommender.models import ModelVersion
from recommender.store import cache

_SWAP_WAIT = 0.15  # seconds that lists wait for a new model, where an older one can serve
_FIRST_WAIT = 1.5
_RETRY_AFTER = 30.0
_RETRY_DATABASE_AFTER = 2.0
_SWEEP_EVERY = 3600.0


@dataclass(frozen=True, eq=False)
class Loaded:
    version: ModelVersion
    model: Model
    reads_traits: bool


@dataclass
class _Attempt:
    is_retry: bool
    patience: float
    started: float = field(default_factory=monotonic)
    outcome: Future[Loaded] = field(default_factory=Future)
    is_reported: bool = False

    def time_left(self, waiting_since: float | None) -> float | None:
        if waiting_since is None:
            return None
        return max(min(self.started, waiting_since) + self.patience - monotonic(), 0)

    def is_due_again(self) -> bool:
        error = self.outcome.done() and self.outcome.exception()
        rest = _RETRY_DATABASE_AFTER if isinstance(error, DatabaseError) else _RETRY_AFTER
        return bool(error) and monotonic() > self.started + rest


_attempts: dict[str, dict[tuple[int, str], _Attempt]] = {}  # by recipe, then by `_name`
_serving: dict[str, Loaded] = {}
_starting = Lock()
_next_sweep = 0.0


def is_published(recipe: str) -> bool:
    return recipe in _published()


def live_model(recipe: str, waiting_since: float | None) -> Loaded | None:
    """The newest published model that loads.

    A request's patience, which all its models share, runs from `waiting_since`. With None it has no end.
    """
    _sweep_if_due()
    versions, serving = _published().get(recipe, ()), _serving.get(recipe)
    for version in versions:
        if serving and _name(serving.version) == _name(version):
            return serving
        attempt = _attempt(version, _SWAP_WAIT if serving else _FIRST_WAIT)
        try:
            error = attempt.outcome.exception(attempt.time_left(waiting_since))
        except TimeoutError:
            return serving
        _report(attempt, version, error)
        if error is None:
            return _serve(attempt.outcome.result())
        if serving and serving.version.pk == version.pk:
            return serving  # as it was before a refresh that does not load
    _serving.pop(recipe, None)
    return None


def forget() -> None:
    with _starting:
        _attempts.clear()
        _serving.clear()


def _serve(loaded: Loaded) -> Loaded:
    """Lets go of the models that it replaces."""
    version = loaded.version
    with _starting:
        attempts = _attempts.get(version.recipe, {})
        _attempts[version.recipe] = {name: one for name, one in attempts.items() if name[0] >= version.pk}
    _serving[version.recipe] = loaded
    return loaded


@config_cache.cached
def _published() -> dict[str, list[ModelVersion]]:
    versions: dict[str, list[ModelVersion]] = {}
    for version in ModelVersion.objects.published().defer("notes"):
        versions.setdefault(version.recipe, []).append(version)
    with _starting:
        for recipe, attempts in _attempts.items():
            current = set(map(_name, versions.get(recipe, ())))
            _attempts[recipe] = {name: attempt for name, attempt in attempts.items() if name in current}
            if not current:
                _serving.pop(recipe, None)
    return versions


def _name(version: ModelVersion) -> tuple[int, str]:
    """A refresh keeps the version, and changes its manifest."""
    return version.pk, version.manifest


def _attempt(version: ModelVersion, patience: float) -> _Attempt:
    name = _name(version)
    with _starting:
        attempts = _attempts.setdefault(version.recipe, {})
        attempt = attempts.get(name)
        if attempt is None or attempt.is_due_again():
            attempt = attempts[name] = _Attempt(attempt is not None, _SWAP_WAIT if attempt else patience)
            Thread(target=_load, args=(version, attempt.outcome), daemon=True).start()
    return attempt


def _load(version: ModelVersion, outcome: Future[Loaded]) -> None:
    try:
        outcome.set_result(
            Loaded(version, store.load(version), algorithm_class(version.algorithm).reads_traits)
        )
    except Exception as error:
        logger.exception("Could not load the model %s.", version)
        outcome.set_exception(error)
    finally:
        connections.close_all()


def _report(attempt: _Attempt, version: ModelVersion, error: BaseException | None) -> None:
    """Tells the admin of a fault, and of its end. A database that is away says nothing about the model."""
    if attempt.is_reported or isinstance(error, DatabaseError) or not (error or attempt.is_retry):
        return
    attempt.is_reported = True
    fault = str(error) or type(error).__name__ if error else ""
    with suppress(DatabaseError), db_timeout():
        ModelVersion.objects.filter(pk=version.pk, manifest=version.manifest).update(fault=fault)


def _sweep_if_due() -> None:
    global _next_sweep
    if monotonic() >= _next_sweep:
        _next_sweep = monotonic() + _SWEEP_EVERY
        Thread(target=cache.sweep, daemon=True).start()


def _start_afresh() -> None:
    """A forked worker has none of its parent's threads, and would wait for their models for ever."""
    global _starting
    _starting = Lock()
    _attempts.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
