"""Locks that hold across machines. A dead holder's lock frees itself."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from secrets import token_hex
from threading import Event, Thread
from time import monotonic, sleep

from django.db import DatabaseError, connections
from django.utils import timezone

from recommender.models import Lock

TRAINING = "training"

_LEASE = timedelta(seconds=60)
_RENEW_SECONDS = 10
_POLL_SECONDS = 0.25


class BusyError(Exception):
    """Other work is going on."""


@contextmanager
def locked(name: str = TRAINING, wait: float = 0) -> Iterator[None]:
    """Raises `BusyError` if another holder keeps the lock for `wait` seconds more."""
    holder, deadline = f"{_machine()} {os.getpid()} {token_hex(4)}", monotonic() + wait
    while not _take(name, holder):
        if monotonic() >= deadline:
            raise BusyError(f"Other work holds the lock {name!r}.")
        sleep(_POLL_SECONDS)
    done = Event()
    Thread(target=_renew, args=(name, holder, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        with suppress(DatabaseError):  # then the lease runs out
            Lock.objects.filter(name=name, holder=holder).delete()


def is_held(name: str = TRAINING) -> bool:
    lock = Lock.objects.filter(name=name).first()
    if lock and (lock.expires < timezone.now() or _has_ended_here(lock.holder)):
        Lock.objects.filter(name=name, holder=lock.holder, expires=lock.expires).delete()
        return Lock.objects.filter(name=name).exists()
    return lock is not None


def _take(name: str, holder: str) -> bool:
    if is_held(name):
        return False
    Lock.objects.bulk_create([Lock(name, holder, timezone.now() + _LEASE)], ignore_conflicts=True)
    return Lock.objects.filter(name=name, holder=holder).exists()


def _machine() -> str:
    """Containers may share a host name, while each numbers its processes in its own way."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()[:150]}/{namespace.stat().st_ino if namespace.exists() else 0}"


def _has_ended_here(holder: str) -> bool:
    """Spares the wait for the lease where the holder was a process of this machine."""
    machine, pid, _ = holder.rsplit(" ", 2)
    if os.name != "posix" or machine != _machine():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _renew(name: str, holder: str, done: Event) -> None:
    while not done.wait(_RENEW_SECONDS):
        with suppress(DatabaseError):
            Lock.objects.filter(name=name, holder=holder).update(expires=timezone.now() + _LEASE)
        connections.close_all()
