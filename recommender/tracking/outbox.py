"""Holds what a request has noted until the shop's own work is done."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Self

from django.db import connections, transaction
from django.db.models import Model

from recommender.shield import shield
from recommender.tracking import backlog

Note = Callable[[], Iterable[Model]]
"""Makes unsaved rows. It is called later, where queries are safe, even if an async view posted it."""


class Outbox(list[Note]):
    """Collects the notes that are posted inside its `with` block."""

    is_open = False

    def __enter__(self) -> Self:
        self.is_open, self._token = True, _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        self.is_open = False
        _current.reset(self._token)


_current: ContextVar[Outbox | None] = ContextVar("recommender_outbox", default=None)


def post(note: Note) -> None:
    """Has a note written at the end of the request, or now if there is none. A rollback drops it."""
    outbox = _current.get()

    def hand_over() -> None:
        if outbox is not None and outbox.is_open:
            outbox.append(note)
        else:
            deliver([note])

    if alias := _open_transaction():
        transaction.on_commit(hand_over, using=alias)
    else:
        hand_over()


def _open_transaction() -> str | None:
    """The transaction that Django wraps around a test never commits, so it does not count."""
    for connection in connections.all(initialized_only=True):
        if any(not getattr(block, "_from_testcase", False) for block in connection.atomic_blocks):
            return connection.alias
    return None


def deliver(notes: Iterable[Note]) -> None:
    rows: list[Model] = []
    for note in notes:
        with shield("prepare an event"):
            rows += note()
    if rows:
        with shield("write events"):
            backlog.write_or_keep(rows)
