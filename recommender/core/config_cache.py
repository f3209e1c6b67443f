"""The owner's choices, held in each worker's memory and never more than two seconds old.

Every change to a `CachedConfig` model writes a new revision. A worker reads the revision now and then,
and drops all that it has cached when it finds another.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from time import monotonic
from typing import Any, TypeVar
from uuid import UUID, uuid4

from django.db import DatabaseError

from recommender.core.db import db_timeout, our_connection
from recommender.core.django_internals import is_in_atomic_block
from recommender.core.runtime import worker
from recommender.models import Preferences

T = TypeVar("T")

_TRUST_SECONDS = 2.0


@dataclass
class _Memory:
    preferences: Preferences | None = None
    trusted_until: float = 0.0
    # This process made a change inside a transaction, which may yet be rolled back.
    unsettled: bool = False
    values: dict[Callable, Any] = field(default_factory=dict)


_memory = worker.state(_Memory, survives_fork=True)


def preferences() -> Preferences:
    memory = _memory()
    known = memory.preferences
    if known and not memory.unsettled and monotonic() < memory.trusted_until:
        return known
    try:
        with db_timeout():
            latest = Preferences.load()
    except DatabaseError:
        if not known:
            raise
        latest = known
    if not known or known.revision != latest.revision:
        memory.values = {}
    memory.preferences, memory.trusted_until = latest, monotonic() + _TRUST_SECONDS
    memory.unsettled &= is_in_atomic_block(our_connection())
    return latest


def cached(load: Callable[[], T]) -> Callable[[], T]:
    """Remembers a function's result until the next revision. Callers share it, and must not change it."""

    @wraps(load)
    def get() -> T:
        preferences()
        values = _memory().values
        if load not in values:
            with db_timeout():
                values[load] = load()
        return values[load]

    return get


def memoize(size: int, *, seconds: float | None = None) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Returns a decorator like `worker.memoize`, whose results hold only until the next revision.

    Each training and each refresh of a model brings one.
    """

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        @worker.memoize(size, seconds=seconds)
        def in_revision(revision: UUID, *args: Any) -> T:
            return function(*args)

        @wraps(function)
        def call(*args: Any) -> T:
            return in_revision(preferences().revision, *args)

        return call

    return decorate


def touch(**signal: Any) -> None:
    """Announces a change. Saving and deleting do so by themselves; `update` and `bulk_create` do not."""
    Preferences.objects.update(revision=uuid4())
    memory = _memory()
    memory.trusted_until = 0.0
    memory.unsettled = is_in_atomic_block(our_connection())
