"""Tells when more lists are asked for than this worker can score.

A worker that takes one request at a time cannot see the queue before it, and being always at work
proves none. So we look at how long requests have waited. Only a wait that persists is an overload: one
stall, such as a worker's start, clears by itself.
"""

import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import inf
from threading import get_ident
from time import time
from typing import Any

from django.core.signals import request_started
from django.dispatch import receiver
from django.http import HttpRequest

from recommender.conf import conf
from recommender.core.runtime import State, worker

_ONSET_SECONDS = 1.0  # seconds for which every request must have been late
_CALM_SECONDS = 2.0  # seconds without a late request that end an overload
MAX_SCORING_THREADS = 16  # threads, for servers that start one for each request and so have no queue
_STARTED_AT = "recommender.started_at"
_IS_BUSY = "recommender.busy"
_LAST_DATA_RECEIVED = struct.Struct("52xI")  # milliseconds ago, in Linux's `struct tcp_info`


@dataclass
class _Queue:
    late_since: float = inf
    last_late: float = 0.0
    is_overloaded: bool = False
    skew: float = inf  # the least wait that the proxy has implied, which we put down to its clock

    def should_shed(self, is_late: bool, now: float) -> bool:
        """Takes note of a request, and returns whether it should get the cheap fallback."""
        if now > self.last_late + _CALM_SECONDS:
            self.late_since, self.is_overloaded = inf, False
        if not is_late:
            self.late_since = inf
            return False
        self.late_since, self.last_late = min(self.late_since, now), now
        self.is_overloaded |= now >= self.late_since + _ONSET_SECONDS
        return self.is_overloaded


_queue = worker.state(_Queue)
_scoring_threads: State[set[int]] = worker.state(set)


def is_busy(request: HttpRequest | None) -> bool:
    """Whether the request should get the cheap fallback. All its lists get the same answer."""
    if request is None or conf.busy_seconds is None:
        return False
    meta, now = request.META, time()
    if _IS_BUSY not in meta:
        is_late = _waited(meta, now) > conf.busy_seconds
        meta[_IS_BUSY] = _queue().should_shed(is_late, now) or len(_scoring_threads()) >= MAX_SCORING_THREADS
    return meta[_IS_BUSY]


@contextmanager
def scoring() -> Iterator[None]:
    """Counts this thread among those that are scoring."""
    _scoring_threads().add(get_ident())
    try:
        yield
    finally:
        _scoring_threads().discard(get_ident())


@receiver(request_started)
def _note_start(environ: dict[str, Any] | None = None, **signal: Any) -> None:
    """Notes when the worker took the request, so that a slow page's own time does not count as waiting."""
    if environ is not None:
        environ[_STARTED_AT] = time()


def _waited(meta: dict[str, Any], now: float) -> float:
    if _STARTED_AT not in meta:
        return 0.0
    return max(_age_on_socket(meta), _age_by_proxy(meta, now)) - (now - meta[_STARTED_AT])


def _age_on_socket(meta: dict[str, Any]) -> float:
    if sys.platform == "linux" and (connection := meta.get("gunicorn.socket")):
        with suppress(OSError):  # a Unix socket
            info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECEIVED.size)
            return _LAST_DATA_RECEIVED.unpack(info)[0] / 1000
    return 0.0


def _age_by_proxy(meta: dict[str, Any], now: float) -> float:
    """Proxies write the header in seconds, milliseconds or microseconds."""
    with suppress(KeyError, ValueError):
        stamp = float(meta["HTTP_X_REQUEST_START"].removeprefix("t="))
        for arrived in (stamp, stamp / 1e3, stamp / 1e6):
            if abs(now - arrived) < 3600:
                _queue().skew = min(_queue().skew, max(meta[_STARTED_AT] - arrived, 0))
                return now - arrived - _queue().skew
    return 0.0
