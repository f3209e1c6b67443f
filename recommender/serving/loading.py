"""Each worker's live models. A new one is loaded in the background, while the one before it serves."""

from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock, Thread
from time import monotonic

from django.db import DatabaseError, connections

from recommender import live, store
from recommender.database import impatient
from recommender.engine.model import Model
from recommender.models import ModelVersion
from recommender.recipes import algorithm_class
from recommender.shield import logger

_SWAP_WAIT = 0.15  # seconds that lists wait for a new model, where an older one can serve
_FIRST_WAIT = 1.5
_RETRY_AFTER = 30.0


@dataclass(frozen=True, eq=False)
class Loaded:
    version: ModelVersion
    model: Model
    reads_traits: bool


@dataclass
class _Attempt:
    started: float = field(default_factory=monotonic)
    outcome: Future[Loaded] = field(default_factory=Future)


_attempts: dict[str, dict[tuple[int, str], _Attempt]] = {}  # by recipe, then by version and manifest
_serving: dict[str, Loaded] = {}
_starting = Lock()


def is_published(recipe: str) -> bool:
    return recipe in _published()


def live_model(recipe: str, *, patient: bool) -> Loaded | None:
    """The newest published model that loads. Only a patient caller waits for as long as that takes."""
    for version in _published().get(recipe, ()):
        attempt = _attempt(version)
        wait = attempt.started + (_SWAP_WAIT if recipe in _serving else _FIRST_WAIT) - monotonic()
        try:
            error = attempt.outcome.exception(None if patient else max(wait, 0))
        except TimeoutError:
            return _serving.get(recipe)
        if error is None:
            _serving[recipe] = attempt.outcome.result()
            return _serving[recipe]
        _record_fault(version, error)
    _serving.pop(recipe, None)
    return None


@live.cached
def _published() -> dict[str, list[ModelVersion]]:
    versions: dict[str, list[ModelVersion]] = {}
    for version in ModelVersion.objects.published().defer("notes"):
        versions.setdefault(version.recipe, []).append(version)
    with _starting:
        for recipe, attempts in _attempts.items():
            current = {(version.pk, version.manifest) for version in versions.get(recipe, ())}
            _attempts[recipe] = {name: attempt for name, attempt in attempts.items() if name in current}
    return versions


def _attempt(version: ModelVersion) -> _Attempt:
    name = version.pk, version.manifest
    with _starting:
        attempts = _attempts.setdefault(version.recipe, {})
        attempt = attempts.get(name)
        if attempt is None or _is_due_again(attempt):
            attempt = attempts[name] = _Attempt()
            Thread(target=_load, args=(version, attempt.outcome), daemon=True).start()
    return attempt


def _is_due_again(attempt: _Attempt) -> bool:
    failed = attempt.outcome.done() and attempt.outcome.exception() is not None
    return failed and monotonic() > attempt.started + _RETRY_AFTER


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


def _record_fault(version: ModelVersion, error: BaseException) -> None:
    """Tells the admin, once. A database that is away for a moment says nothing about the model."""
    if not version.fault and not isinstance(error, DatabaseError):
        version.fault = str(error) or type(error).__name__
        with suppress(DatabaseError), impatient():
            ModelVersion.objects.filter(pk=version.pk, manifest=version.manifest).update(fault=version.fault)
