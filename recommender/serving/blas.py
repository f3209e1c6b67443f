"""Keeps BLAS to one thread while lists are scored, and gives the shop its own setting back afterwards.

A list's matrices are small, and on busy cores BLAS's threads spin for longer than they work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from recommender.core.runtime import worker


class _SharedLimit:
    """The limit holds for the whole process, so the first thread to score sets it and the last lifts it."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.users = 0
        self.limiter: Any = None

    def acquire(self) -> None:
        with self.lock:
            if self.users == 0:
                self.limiter = _blas_libraries().limit(limits=1)
            self.users += 1

    def release(self) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                self.limiter.restore_original_limits()


_limit = worker.state(_SharedLimit)


@contextmanager
def single_threaded() -> Iterator[None]:
    limit = _limit()
    limit.acquire()
    try:
        yield
    finally:
        limit.release()


@worker.memoize(1)
def _blas_libraries() -> ThreadpoolController:
    """Finding the loaded libraries takes longer than scoring a list, so it is done once."""
    return ThreadpoolController().select(user_api="blas")
