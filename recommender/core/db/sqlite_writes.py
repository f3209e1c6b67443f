"""Lets background work write to SQLite without failing the shop's transactions.

With Django's default options, a transaction that has read and then wants to write does not wait for another
writer: it fails at once. So background work begins to write only while nobody is reading, and locks readers
out as well. The shop then waits at its first read, where waiting is allowed.

Each try for the lock holds it for an instant, in which such a write still fails. In WAL mode readers cannot
be locked out at all. Only the option `"transaction_mode": "IMMEDIATE"` ends both.
"""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from time import monotonic, sleep
from typing import Any

from recommender.core.db.connection import our_connection
from recommender.core.django_internals import as_django_errors, driver_connection

_POLL_SECONDS = 0.01


def writing_when_idle() -> AbstractContextManager:
    """Within it, this thread's transactions and other writes on SQLite wait for the shop's to end."""
    connection = our_connection()
    if connection.vendor != "sqlite":
        return nullcontext()
    return connection.execute_wrapper(_execute)


def _execute(execute: Callable, sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    connection = context["connection"]
    database = driver_connection(connection)
    if database.in_transaction or not sql.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE")):
        return execute(sql, params, many, context)
    with as_django_errors(connection):
        _begin_exclusive(database)
        if sql.startswith("BEGIN"):
            return None
        if " RETURNING " in sql:
            # SQLite cannot commit before Django has fetched the rows, so this only waits for a quiet moment.
            database.commit()
            return execute(sql, params, many, context)
        with database:  # commits, or rolls back
            return execute(sql, params, many, context)


def _begin_exclusive(database: sqlite3.Connection) -> None:
    """Polls for the lock, since SQLite's own waiting holds the very lock that makes a reader's write fail."""
    (timeout_ms,) = database.execute("PRAGMA busy_timeout").fetchone()
    deadline = monotonic() + timeout_ms / 1000
    database.execute("PRAGMA busy_timeout = 0")
    try:
        while monotonic() < deadline:
            with suppress(sqlite3.OperationalError):
                database.execute("BEGIN EXCLUSIVE")
                return
            sleep(_POLL_SECONDS)
    finally:
        database.execute(f"PRAGMA busy_timeout = {timeout_ms}")
    database.execute("BEGIN EXCLUSIVE")  # a shop that is never idle must not hold us up for ever
