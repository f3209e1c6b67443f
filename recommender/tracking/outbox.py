"""Holds what a request has noted until the shop's own work is done, and what could not be written yet."""

import atexit
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Self

from django.db import InterfaceError, OperationalError, ProgrammingError, connections, transaction
from django.db.models import Model

from recommender.database import impatient, our_connection
from recommender.engine.terms import Kind
from recommender.optouts import Gate
from recommender.shield import shield
from recommender.tracking.pages import is_repeat
from recommender.tracking.writing import write_impatiently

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

# Rows that met a locked or missing table. They go with this worker's next write.
_backlog: deque[Model] = deque(maxlen=10_000)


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
            _write_or_keep(_take_backlog(), rows)


def drop_backlog() -> None:
    _backlog.clear()


def _take_backlog(most: int = 200) -> list[Model]:
    rows: list[Model] = []
    with suppress(IndexError):
        while len(rows) < most:
            rows.append(_backlog.popleft())
    return rows


def _write_or_keep(waiting: list[Model], rows: list[Model]) -> None:
    try:
        write_impatiently(_still_wanted(waiting) + rows)
    except (OperationalError, ProgrammingError, InterfaceError):
        _backlog.extend(waiting + rows)
        atexit.unregister(_write_backlog)
        atexit.register(_write_backlog, our_connection().settings_dict["NAME"])
        raise


def _write_backlog(database: str) -> None:
    """A worker that is restarted takes nothing with it. What a test left must not reach the real database."""
    with shield("write the events that were kept"):
        while _backlog and database == our_connection().settings_dict["NAME"]:
            _write_or_keep(_take_backlog(), [])


def _still_wanted(rows: list[Any]) -> list[Model]:
    """While rows waited, someone may have been erased or have objected, or a view have come another way."""
    if not (personal := [row for row in rows if hasattr(row, "person")]):
        return rows
    with impatient():
        gate = Gate.of(row.person for row in personal)
        rows = [row for row in rows if not hasattr(row, "person") or gate.admits(row.person, row.time)]
        repeats = {id(row) for row in rows if getattr(row, "kind", None) == Kind.VIEW and is_repeat(row)}
    return [row for row in rows if id(row) not in repeats]
