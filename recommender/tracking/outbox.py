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
from recommender.models import ServedPage
from recommender.tracking import backlog, repeats
from recommender.tracking.backlog_files import BacklogFile

RowFactory = Callable[[], Iterable[Model]]
"""Makes unsaved rows. It is called later, where queries are safe, even if an async view posted it."""


class Outbox(list[RowFactory]):
    """Collects the row factories that are posted inside its `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self.is_open = False
        self.commit_hooks: list[tuple[BaseDatabaseWrapper, Callable[[], None]]] = []
        self.open_pages: dict[str, ServedPage] = {}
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
    def save_copy(self, make_rows: RowFactory) -> None:
        """Puts an order's rows on the disk, in case the process is killed before the view returns."""
        if not any(is_in_transaction(one) for one in connections.all(initialized_only=True)):
            self._copy = backlog.save_copy(list(make_rows()), self._copy)

    def delete_copy(self) -> None:
        """Call it once the rows have been delivered."""
        if self._copy:
            with log_errors("delete the copy of an order"):
                self._copy.delete()


_current: ContextVar[Outbox | None] = ContextVar("recommender_outbox", default=None)


def open_pages() -> dict[str, ServedPage]:
    """Returns each person's latest page that waits for the end of the request, and so can take more lists."""
    outbox = _current.get()
    return outbox.open_pages if outbox is not None and outbox.is_open else {}


def post(make_rows: RowFactory, *, durable: bool = False) -> None:
    """Has rows written at the end of the request, or now if there is none. A rollback drops them.

    `durable` rows survive a kill from the commit onwards. Their factory is called twice.
    """
    outbox = _current.get()

    def enqueue() -> None:
        if outbox is None or not outbox.is_open:
            deliver([make_rows])
            return
        outbox.append(make_rows)
        if durable:
            # An error is reported on delivery. An async view cannot run queries, so it gets no copy.
            with suppress(Exception):
                outbox.save_copy(make_rows)

    def on_commit(connection: BaseDatabaseWrapper) -> None:
        if connection in waiting:
            waiting.remove(connection)
            if not waiting:
                enqueue()

    waiting = [one for one in connections.all(initialized_only=True) if is_in_transaction(one)]
    if not waiting:
        enqueue()
    for connection in waiting:
        hook = partial(on_commit, connection)
        connection.on_commit(hook)
        if outbox is not None:
            outbox.commit_hooks.append((connection, hook))


def _outlasts_request(connection: BaseDatabaseWrapper, hook: Callable[[], None]) -> bool:
    """Whether a hook waits only for a test's transaction, or for an outer one that will hold our rows too.

    An outer middleware may have begun that transaction. After its commit it is too late to set the cookie.
    """
    if not is_waiting_for_commit(connection, hook):
        return False
    return connection.alias == our_connection().alias or not is_in_transaction(connection)


def deliver(pending: Iterable[RowFactory]) -> None:
    """Makes the rows and writes them. Errors are logged."""
    rows: list[Model] = []
    for make_rows in pending:
        with log_errors("prepare an event"):
            rows += make_rows()
    if rows:
        with log_errors("write events"):
            backlog.write_or_keep(repeats.each_view_once(rows))
