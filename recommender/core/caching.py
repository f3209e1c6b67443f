"""Django's cache, for callers that must carry on when it is down or hangs."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from time import monotonic
from typing import Any, TypeVar

from django.core.cache import BaseCache, caches
from django.core.cache.backends.db import DatabaseCache
from django.core.cache.backends.dummy import DummyCache
from django.core.cache.backends.locmem import LocMemCache

from recommender.core.errors import logger

T = TypeVar("T")

_WAIT = 0.05
_REST = 5.0  # seconds for which a cache that failed is left alone
_THREADS = 4

# This process's own. It stands in for a database cache, which would add writes to every request.
local = LocMemCache("recommender", {"OPTIONS": {"MAX_ENTRIES": 10_000}})


@dataclass
class _Errands:
    """Threads that call the cache, since only its own settings could interrupt a call that hangs.

    They are daemons, unlike an executor's, so that one which hangs does not keep the process from ending.
    """

    waiting: SimpleQueue[tuple[Callable, Future]] = field(default_factory=SimpleQueue)
    lock: Lock = field(default_factory=Lock)
    threads: int = 0
    unfinished: int = 0
    resting_until: float = 0.0

    def submit(self, call: Callable[[BaseCache], T]) -> Future[T]:
        outcome: Future[T] = Future()
        with self.lock:
            self.unfinished += 1
            if self.threads < min(self.unfinished, _THREADS):
                Thread(target=self._work, name="recommender-cache", daemon=True).start()
                self.threads += 1
        self.waiting.put((call, outcome))
        return outcome

    def _work(self) -> None:
        while True:
            call, outcome = self.waiting.get()
            try:
                if outcome.set_running_or_notify_cancel():
                    outcome.set_result(call(caches["default"]))
            except Exception as error:
                outcome.set_exception(error)
            with self.lock:
                self.unfinished -= 1


_errands = _Errands()


def with_timeout(call: Callable[[BaseCache], T], default: Any = None) -> T:
    """What `call` makes of the default cache, or `default` if that fails or takes over 50 ms."""
    cache = caches["default"]
    if isinstance(cache, LocMemCache | DummyCache | DatabaseCache):
        return call(cache if isinstance(cache, LocMemCache) else local)
    if monotonic() < _errands.resting_until:
        return default
    outcome = _errands.submit(call)
    try:
        return outcome.result(_WAIT)
    except Exception as error:
        outcome.cancel()
        _errands.resting_until = monotonic() + _REST
        logger.warning("Doing without the cache for %g s: %r", _REST, error)
        return default


def reset() -> None:
    """Forgets what was counted here, and that the cache has failed."""
    local.clear()
    _errands.resting_until = 0.0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=partial(_Errands.__init__, _errands))  # threads do not survive it
