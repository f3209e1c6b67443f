"""Keeps BLAS to one thread while lists are scored, and gives the shop its own setting back afterwards.

A list's matrices are small, and on busy cores BLAS's threads spin for longer than they work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from threadpoolctl import LibController, ThreadpoolController

from recommender.core.runtime import worker


class _SharedLimit:
    """The limit holds for the whole process, so the first thread to score sets it and the last lifts it."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.users = 0
        self.shops_settings: list[tuple[LibController, int]] = []

    def acquire(self) -> None:
        with self.lock:
            if self.users == 0:
                self.shops_settings = [(library, library.num_threads) for library in _blas_libraries()]
                for library, _threads in self.shops_settings:
                    library.set_num_threads(1)
            self.users += 1

    def release(self) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                for library, threads in self.shops_settings:
                    library.set_num_threads(threads)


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
def _blas_libraries() -> list[LibController]:
    """Finding the loaded libraries takes longer than scoring a list, so it is done once."""
    return ThreadpoolController().select(user_api="blas").lib_controllers
