"""Locks that hold across machines. Each is a row with a lease, so a dead holder's lock frees itself."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from secrets import token_hex
from threading import Event
from time import monotonic, sleep

from django.db import DatabaseError, connections
from django.utils import timezone

from recommender.core.db.sqlite_writes import writing_when_idle
from recommender.core.runtime import worker
from recommender.models import Lock

TRAINING = "training"

_LEASE = timedelta(seconds=60)
_RENEW_SECONDS = 10
_POLL_SECONDS = 0.25


class BusyError(Exception):
    """Other work is going on."""


@contextmanager
def locked(name: str = TRAINING, wait: float = 0) -> Iterator[None]:
    """Holds the lock for the block. Raises `BusyError` if it is not free within `wait` seconds."""
    holder = f"{_machine_id() or socket.gethostname()[:100]} {os.getpid()} {token_hex(4)}"
    deadline = monotonic() + wait
    while not _acquire(name, holder):
        if monotonic() >= deadline:
            raise BusyError(f"Other work holds the lock {name!r}.")
        sleep(_POLL_SECONDS)
    released = Event()
    worker.start_thread("lock-renewal", _renew_lease, name, holder, released)
    try:
        yield
    finally:
        released.set()
        with suppress(DatabaseError):  # then the lease runs out
            Lock.objects.filter(name=name, holder=holder).delete()


def is_held(name: str = TRAINING) -> bool:
    """Returns whether a living process holds the lock, after deleting the lock of a dead one."""
    lock = Lock.objects.filter(name=name).first()
    if lock is None:
        return False
    if lock.expires >= timezone.now() and not _is_dead_local_process(lock.holder):
        return True
    Lock.objects.filter(name=name, holder=lock.holder, expires=lock.expires).delete()
    return Lock.objects.filter(name=name).exists()


def _acquire(name: str, holder: str) -> bool:
    if is_held(name):
        return False
    Lock.objects.bulk_create([Lock(name, holder, timezone.now() + _LEASE)], ignore_conflicts=True)
    return Lock.objects.filter(name=name, holder=holder).exists()


def _machine_id() -> str | None:
    """Returns a name that two processes share only if they see the same process ids. Only Linux has one.

    A host name is not enough, since machines made from one image share it. The boot id tells machines
    apart, and the namespace tells apart the containers of one machine.
    """
    try:
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        namespace = Path("/proc/self/ns/pid").stat().st_ino
    except OSError:
        return None
    return f"{socket.gethostname()[:100]}/{boot_id}/{namespace}"


def _is_dead_local_process(holder: str) -> bool:
    """Returns whether the holder ran on this machine and has ended, which saves waiting for its lease."""
    machine, pid, _token = holder.rsplit(" ", 2)
    if machine != _machine_id():
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 only asks whether the process exists
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _renew_lease(name: str, holder: str, released: Event) -> None:
    while not released.wait(_RENEW_SECONDS):
        with suppress(DatabaseError), writing_when_idle():
            Lock.objects.filter(name=name, holder=holder).update(expires=timezone.now() + _LEASE)
        connections.close_all()
