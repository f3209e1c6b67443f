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

_ONSET = 1.0  # seconds for which every request must have been late
_CALM = 2.0  # seconds without a late request that end an overload
_MOST_SCORING = 16  # threads, for servers that start one for each request and so have no queue
_TAKEN_UP = "recommender.taken_up"
_VERDICT = "recommender.busy"
_LAST_DATA_RECEIVED = struct.Struct("52xI")  # milliseconds ago, in Linux's `struct tcp_info`


@dataclass
class _Queue:
    late_since: float = inf
    last_late: float = 0.0
    is_standing: bool = False
    skew: float = inf  # the least wait that the proxy has implied, which we put down to its clock

    def sheds(self, is_late: bool, now: float) -> bool:
        if now > self.last_late + _CALM:
            self.late_since, self.is_standing = inf, False
        if not is_late:
            self.late_since = inf
            return False
        self.late_since, self.last_late = min(self.late_since, now), now
        self.is_standing |= now >= self.late_since + _ONSET
        return self.is_standing


_queue = _Queue()
_scoring: set[int] = set()


def is_busy(request: HttpRequest | None) -> bool:
    """The same answer for all the lists of one request."""
    if request is None or conf.busy_seconds is None:
        return False
    meta, now = request.META, time()
    if _VERDICT not in meta:
        is_late = _waited(meta, now) > conf.busy_seconds
        meta[_VERDICT] = _queue.sheds(is_late, now) or len(_scoring) >= _MOST_SCORING
    return meta[_VERDICT]


@contextmanager
def scoring() -> Iterator[None]:
    _scoring.add(get_ident())
    try:
        yield
    finally:
        _scoring.discard(get_ident())


@receiver(request_started)
def _note_start(environ: dict[str, Any] | None = None, **signal: Any) -> None:
    """So that the time which a slow page spends on itself does not count as waiting."""
    if environ is not None:
        environ[_TAKEN_UP] = time()


def _waited(meta: dict[str, Any], now: float) -> float:
    if _TAKEN_UP not in meta:
        return 0.0
    return max(_age_on_socket(meta), _age_by_proxy(meta, now)) - (now - meta[_TAKEN_UP])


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
                _queue.skew = min(_queue.skew, max(meta[_TAKEN_UP] - arrived, 0))
                return now - arrived - _queue.skew
    return 0.0
