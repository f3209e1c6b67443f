"""The little that we need from a database beyond the ORM."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any

from django.db import connections, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import FloatField, Func, QuerySet

from recommender.models import Event

_LOCK_WAIT_MS = 250
_STATEMENT_MS = 2000


def our_connection() -> BaseDatabaseWrapper:
    return connections[router.db_for_write(Event)]


def atomic() -> transaction.Atomic:
    """A transaction on the database that holds our tables."""
    return transaction.atomic(our_connection().alias)


@contextmanager
def impatient() -> Iterator[None]:
    """For work inside the shop's request: it gives up on a lock, and cannot break the shop's transaction."""
    connection = our_connection()
    connection.ensure_connection()
    nested = connection.in_atomic_block
    with ExitStack() as stack:
        if connection.vendor == "postgresql":
            stack.enter_context(_postgresql_limits(connection, nested))
        else:
            if limits := {"sqlite": _sqlite_limits, "mysql": _mysql_limits}.get(connection.vendor):
                stack.enter_context(limits(connection))
            if nested:
                stack.enter_context(transaction.atomic(connection.alias))
        yield


@contextmanager
def _postgresql_limits(connection: Any, nested: bool) -> Iterator[None]:
    """The limits are local to a transaction, which keeps them safe behind a connection pooler."""
    change = "set_config('lock_timeout', %s, true), set_config('statement_timeout', %s, true)"
    read = "current_setting('lock_timeout'), current_setting('statement_timeout')"
    with transaction.atomic(connection.alias), connection.wrap_database_errors:
        with connection.connection.cursor() as cursor:
            cursor.execute(f"SELECT {read}, {change}", [str(_LOCK_WAIT_MS), str(_STATEMENT_MS)])
            before = cursor.fetchone()[:2]
        yield
        if nested and not connection.needs_rollback:
            with connection.connection.cursor() as cursor:
                cursor.execute(f"SELECT {change}", before)


@contextmanager
def _sqlite_limits(connection: Any) -> Iterator[None]:
    (before,) = connection.connection.execute("PRAGMA busy_timeout").fetchone()
    connection.connection.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
    try:
        yield
    finally:
        connection.connection.execute(f"PRAGMA busy_timeout = {before}")


@contextmanager
def _mysql_limits(connection: Any) -> Iterator[None]:
    """One second is the least that these settings take."""
    with connection.wrap_database_errors, connection.connection.cursor() as cursor:
        cursor.execute("SELECT @@lock_wait_timeout, @@innodb_lock_wait_timeout")
        before = cursor.fetchone()
        change = "SET lock_wait_timeout = %s, innodb_lock_wait_timeout = %s"
        cursor.execute(change, [1, 1])
        try:
            yield
        finally:
            cursor.execute(change, before)


def plain_rows(queryset: QuerySet) -> Sequence[tuple]:
    """The rows of a `values_list` as the driver gives them, at a fraction of the ORM's cost for each."""
    connection = our_connection()
    with connection.cursor() as cursor:
        cursor.execute(*queryset.query.get_compiler(connection=connection).as_sql())
        return cursor.fetchall()


def epoch(time: datetime) -> float:
    """What `Epoch` makes of a time. Only PostgreSQL knows the zone of one that has none."""
    if time.tzinfo is None and our_connection().vendor != "postgresql":
        time = time.replace(tzinfo=UTC)
    return time.timestamp()


class Epoch(Func):
    """A time as Unix seconds, which is far cheaper to fetch than a datetime."""

    output_field = FloatField()
    template = "date_part('epoch', %(expressions)s)"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "round((julianday(%(expressions)s) - 2440587.5) * 86400, 3)"
        return self.as_sql(compiler, connection, template=template, **context)

    def as_mysql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', %(expressions)s) / 1e6"
        return self.as_sql(compiler, connection, template=template, **context)
