"""One piece of training work at a time, across machines. A dead holder's lock frees itself."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from secrets import token_hex
from threading import Event, Thread

from django.db import DatabaseError, connections
from django.utils import timezone

from recommender.models import Lock

TRAINING = "training"

_LEASE = timedelta(seconds=60)
_RENEW_SECONDS = 10


class BusyError(Exception):
    """Other training work is going on."""


@contextmanager
def locked(name: str = TRAINING) -> Iterator[None]:
    holder = f"{socket.gethostname()} {os.getpid()} {token_hex(4)}"
    _free_if_dead(name)
    lock, _ = Lock.objects.get_or_create(
        name=name, defaults={"holder": holder, "expires": timezone.now() + _LEASE}
    )
    if lock.holder != holder:
        raise BusyError("Another training run or refresh is going on. Try again when it has finished.")
    done = Event()
    Thread(target=_renew, args=(name, holder, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()
        Lock.objects.filter(name=name, holder=holder).delete()


def is_held(name: str = TRAINING) -> bool:
    _free_if_dead(name)
    return Lock.objects.filter(name=name).exists()


def _free_if_dead(name: str) -> None:
    for lock in Lock.objects.filter(name=name):
        if lock.expires < timezone.now() or _has_ended_here(lock.holder):
            Lock.objects.filter(name=name, holder=lock.holder, expires=lock.expires).delete()


def _has_ended_here(holder: str) -> bool:
    """Spares the wait for the lease where the holder was a process of this machine."""
    host, pid, _ = holder.rsplit(" ", 2)
    if os.name != "posix" or host != socket.gethostname():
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
