"""Limits on how long our queries may hold up one of the shop's requests."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from time import monotonic
from typing import Any

from django.db import OperationalError, connections, transaction

from recommender.core.db.connection import our_connection, savepoint
from recommender.core.django_internals import driver_cursor, is_in_atomic_block, is_mariadb
from recommender.core.runtime import worker

_LOCK_WAIT_MS = 250
_SHORT_LOCK_WAIT_MS = 10  # for a while after a timeout
_SHORTENED_SECONDS = 2.0
_STATEMENT_MS = 2000


class _LockWait:
    """How long to wait for a lock. As a context manager, it takes note of a query that timed out.

    On PostgreSQL a lock that outlasts one wait is a migration's or the like, and will outlast the next.
    If every query waited in full meanwhile, the shop would run out of workers.
    """

    def __init__(self) -> None:
        self.shortened_until = 0.0

    @property
    def milliseconds(self) -> int:
        return _SHORT_LOCK_WAIT_MS if monotonic() < self.shortened_until else _LOCK_WAIT_MS

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OperationalError):
            self.shortened_until = monotonic() + _SHORTENED_SECONDS


_lock_wait = worker.state(_LockWait)


def db_timeout(alias: str | None = None) -> AbstractContextManager:
    """For work inside the shop's request: it gives up on a lock, and cannot break the shop's transaction."""
    return _limited(connections[alias] if alias else our_connection())


def _limited(connection: Any) -> AbstractContextManager:
    if connection.vendor in _LIMITS:
        return _LIMITS[connection.vendor](connection)
    return savepoint(connection)


@contextmanager
def _postgresql_limits(connection: Any) -> Iterator[None]:
    """The limits are local to a transaction, which keeps them safe behind a connection pooler."""
    nested = is_in_atomic_block(connection)
    change = "set_config('lock_timeout', %s, true), set_config('statement_timeout', %s, true)"
    read = "current_setting('lock_timeout'), current_setting('statement_timeout')"
    with _lock_wait(), transaction.atomic(connection.alias):
        with driver_cursor(connection) as cursor:
            cursor.execute(f"SELECT {read}, {change}", [str(_lock_wait().milliseconds), str(_STATEMENT_MS)])
            before = cursor.fetchone()[:2]
        yield
        if nested and not transaction.get_rollback(connection.alias):
            with driver_cursor(connection) as cursor:
                cursor.execute(f"SELECT {change}", before)


@contextmanager
def _sqlite_limits(connection: Any) -> Iterator[None]:
    with driver_cursor(connection) as cursor:
        (before,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
    try:
        with savepoint(connection):
            yield
    finally:
        with driver_cursor(connection) as cursor:
            cursor.execute(f"PRAGMA busy_timeout = {before}")


@contextmanager
def _mysql_limits(connection: Any) -> Iterator[None]:
    """One second is the least that these settings take."""
    with driver_cursor(connection) as cursor:
        cursor.execute("SELECT @@lock_wait_timeout, @@innodb_lock_wait_timeout")
        before = cursor.fetchone()
        change = "SET lock_wait_timeout = %s, innodb_lock_wait_timeout = %s"
        cursor.execute(change, [1, 1])
        try:
            with savepoint(connection):
                yield
        finally:
            cursor.execute(change, before)


_LIMITS: dict[str, Callable[[Any], AbstractContextManager]] = {
    "postgresql": _postgresql_limits,
    "sqlite": _sqlite_limits,
    "mysql": _mysql_limits,
}


def single_statement_limits(connection: Any) -> tuple[AbstractContextManager, str]:
    """Returns a context manager and an SQL prefix that limit one statement. A prefix costs no round trip."""
    if is_in_atomic_block(connection):
        return _limited(connection), ""
    binds_on_server = connection.settings_dict["OPTIONS"].get("server_side_binding")
    if connection.vendor == "postgresql" and not binds_on_server:
        wait = _lock_wait().milliseconds
        limits = f"SET LOCAL lock_timeout = {wait}; SET LOCAL statement_timeout = {_STATEMENT_MS}; "
        return _lock_wait(), limits
    if is_mariadb(connection):
        return _lock_wait(), "SET STATEMENT lock_wait_timeout = 1, innodb_lock_wait_timeout = 1 FOR "
    return _limited(connection), ""
