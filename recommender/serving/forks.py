"""Spreads a long job over this machine's cores. Scoring holds the GIL, so that takes processes."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from django.db import connections

from recommender.core.django_internals import is_in_atomic_block

A = TypeVar("A")
B = TypeVar("B")

_MOST_PROCESSES = 4  # each opens a connection to the database
_FEWEST_JOBS = 4


def map_in_processes(work: Callable[[A], B], jobs: Iterator[A]) -> Iterator[B]:
    """Like `map`. It holds only a few jobs at a time."""
    first, processes = list(islice(jobs, _FEWEST_JOBS)), _usable_processes()
    if len(first) < _FEWEST_JOBS or processes < 2:
        yield from map(work, chain(first, jobs))
        return
    connections.close_all()  # a child must open its own
    running: deque[Future[B]] = deque()
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
        for job in chain(first, jobs):
            running.append(pool.submit(work, job))
            if len(running) > 2 * processes:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _usable_processes() -> int:
    """One, where a child could not be forked, would miss an open transaction or would share a pool."""
    is_tied = any(
        is_in_atomic_block(one) or one.settings_dict["OPTIONS"].get("pool")
        for one in connections.all(initialized_only=True)
    )
    if sys.platform != "linux" or is_tied or multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)
