"""Django's cache, for callers that must carry on when it is down or hangs."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Lock
from time import monotonic
from typing import Any, TypeVar

from django.core.cache import BaseCache, caches
from django.core.cache.backends.db import DatabaseCache
from django.core.cache.backends.dummy import DummyCache
from django.core.cache.backends.locmem import LocMemCache

from recommender.core.errors import logger
from recommender.core.runtime import worker

T = TypeVar("T")

TIMEOUT_SECONDS = 0.05
_PAUSE_SECONDS = 5.0  # how long a cache that failed is left alone
_MAX_THREADS = 4

# This process's own cache. It replaces a database cache, which would add writes to every request.
local = LocMemCache("recommender", {"OPTIONS": {"MAX_ENTRIES": 10_000}})
worker.state(lambda: local, survives_fork=True, close=LocMemCache.clear)


@dataclass
class _CacheThreads:
    """Threads that call the cache, since nothing but its own settings can interrupt a call that hangs.

    They are daemons, unlike an executor's, so that one which hangs does not keep the process from ending.
    """

    calls: SimpleQueue[tuple[Callable, Future] | None] = field(default_factory=SimpleQueue)
    lock: Lock = field(default_factory=Lock)
    threads: int = 0
    unfinished: int = 0
    paused_until: float = 0.0

    def submit(self, call: Callable[[BaseCache], T]) -> Future[T]:
        outcome: Future[T] = Future()
        with self.lock:
            self.unfinished += 1
            if self.threads < min(self.unfinished, _MAX_THREADS):
                worker.start_thread("cache", self._work)
                self.threads += 1
        self.calls.put((call, outcome))
        return outcome

    def stop(self) -> None:
        for _ in range(self.threads):
            self.calls.put(None)

    def _work(self) -> None:
        for call, outcome in iter(self.calls.get, None):
            try:
                if outcome.set_running_or_notify_cancel():
                    outcome.set_result(call(caches["default"]))
            except Exception as error:
                outcome.set_exception(error)
            with self.lock:
                self.unfinished -= 1


_threads = worker.state(_CacheThreads, close=_CacheThreads.stop)


def with_timeout(call: Callable[[BaseCache], T], default: Any = None) -> T:
    """Returns `call(cache)` for the default cache, or `default` if that fails or takes over 50 ms."""
    cache = caches["default"]
    if isinstance(cache, LocMemCache):
        return call(cache)
    if isinstance(cache, DummyCache | DatabaseCache):
        return call(local)
    threads = _threads()
    if monotonic() < threads.paused_until:
        return default
    outcome = threads.submit(call)
    try:
        return outcome.result(TIMEOUT_SECONDS)
    except Exception as error:
        outcome.cancel()
        threads.paused_until = monotonic() + _PAUSE_SECONDS
        logger.warning("Doing without the cache for %g s: %r", _PAUSE_SECONDS, error)
        return default
