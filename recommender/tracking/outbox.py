"""Holds what a request has noted until the shop's own work is done."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial
from typing import Any, Self

from django.db import connections
from django.db.models import Model

from recommender.core.db import our_connection
from recommender.core.errors import log_errors
from recommender.tracking import backlog, repeats

Note = Callable[[], Iterable[Model]]
"""Makes unsaved rows. It is called later, where queries are safe, even if an async view posted it."""


class Outbox(list[Note]):
    """Collects the notes that are posted inside its `with` block."""

    is_open = False
    commits: tuple[tuple[Any, Callable[[], None]], ...] = ()  # that notes wait for, each with its connection

    def __enter__(self) -> Self:
        self.is_open, self._token = True, _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        for connection, on_commit in self.commits:
            if _outlasts_request(connection, on_commit):
                on_commit()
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

    def note_commit(connection: Any) -> None:
        if connection in waiting:
            waiting.remove(connection)
            if not waiting:
                hand_over()

    waiting = [one for one in connections.all(initialized_only=True) if _is_in_transaction(one)]
    if not waiting:
        hand_over()
    for connection in waiting:
        connection.on_commit(on_commit := partial(note_commit, connection))
        if outbox is not None:
            outbox.commits += ((connection, on_commit),)


def _is_in_transaction(connection: Any) -> bool:
    """The transaction that Django wraps around a test never commits, so it does not count."""
    return any(not getattr(block, "_from_testcase", False) for block in connection.atomic_blocks)


def _outlasts_request(connection: Any, on_commit: Callable[[], None]) -> bool:
    """Whether all that a note still waits for is a test's transaction, or one that will hold our rows too.

    Such as an outer middleware's. After its commit it would be too late to set the cookie.
    """
    is_pending = any(callback is on_commit for _, callback, _ in connection.run_on_commit)
    return is_pending and (connection.alias == our_connection().alias or not _is_in_transaction(connection))


def deliver(notes: Iterable[Note]) -> None:
    rows: list[Model] = []
    for note in notes:
        with log_errors("prepare an event"):
            rows += note()
    if rows:
        with log_errors("write events"):
            backlog.write_or_keep(repeats.each_view_once(rows))
