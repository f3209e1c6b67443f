"""Holds what a request has tracked until the shop's transactions have committed and its view has returned."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Self

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model
from django.utils.asyncio import async_unsafe

from recommender.core.db import our_connection
from recommender.core.django_internals import is_in_transaction, is_waiting_for_commit
from recommender.core.errors import log_errors
from recommender.tracking import backlog, repeats
from recommender.tracking.backlog_files import BacklogFile

Note = Callable[[], Iterable[Model]]
"""Makes unsaved rows. It is called later, where queries are safe, even if an async view posted it."""


class Outbox(list[Note]):
    """Collects the notes that are posted inside its `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self.is_open = False
        self.commit_hooks: list[tuple[BaseDatabaseWrapper, Callable[[], None]]] = []
        self._copy: BacklogFile | None = None

    def __enter__(self) -> Self:
        self.is_open = True
        self._token = _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        for connection, hook in self.commit_hooks:
            if _outlasts_request(connection, hook):
                hook()
        self.is_open = False
        _current.reset(self._token)

    @async_unsafe
    def save_copy(self, note: Note) -> None:
        """Puts a note's rows on the disk, in case the process is killed before the view returns."""
        if not any(is_in_transaction(one) for one in connections.all(initialized_only=True)):
            self._copy = backlog.save_copy(list(note()), self._copy)

    def delete_copy(self) -> None:
        """Call it once the notes have been delivered."""
        if self._copy:
            with log_errors("delete the copy of an order"):
                self._copy.delete()


_current: ContextVar[Outbox | None] = ContextVar("recommender_outbox", default=None)


def post(note: Note, *, durable: bool = False) -> None:
    """Has a note written at the end of the request, or now if there is none. A rollback drops it.

    A `durable` note survives a kill from the commit onwards. It is called twice.
    """
    outbox = _current.get()

    def hand_over() -> None:
        if outbox is None or not outbox.is_open:
            deliver([note])
            return
        outbox.append(note)
        if durable:
            # A faulty note is reported on delivery. An async view cannot run one, and goes without a copy.
            with suppress(Exception):
                outbox.save_copy(note)

    def note_commit(connection: BaseDatabaseWrapper) -> None:
        if connection in waiting:
            waiting.remove(connection)
            if not waiting:
                hand_over()

    waiting = [one for one in connections.all(initialized_only=True) if is_in_transaction(one)]
    if not waiting:
        hand_over()
    for connection in waiting:
        hook = partial(note_commit, connection)
        connection.on_commit(hook)
        if outbox is not None:
            outbox.commit_hooks.append((connection, hook))


def _outlasts_request(connection: BaseDatabaseWrapper, hook: Callable[[], None]) -> bool:
    """Whether a note waits only for a test's transaction, or for an outer one that will hold our rows too.

    An outer middleware may have begun that transaction. After its commit it is too late to set the cookie.
    """
    if not is_waiting_for_commit(connection, hook):
        return False
    return connection.alias == our_connection().alias or not is_in_transaction(connection)


def deliver(notes: Iterable[Note]) -> None:
    """Makes the notes' rows and writes them. Errors are logged."""
    rows: list[Model] = []
    for note in notes:
        with log_errors("prepare an event"):
            rows += note()
    if rows:
        with log_errors("write events"):
            backlog.write_or_keep(repeats.each_view_once(rows))
