"""Reads for which the ORM's cost for each row or statement would dominate."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from django.db.models import FloatField, Func, QuerySet

from recommender.core.db.connection import our_connection
from recommender.core.db.limits import single_statement_limits
from recommender.core.django_internals import compile_query


def read_with_timeout(sql: str, parameters: Sequence[Any]) -> Sequence[tuple]:
    """Returns the rows of one query, run under the limits of `db_timeout`."""
    connection = our_connection()
    limited, preamble = single_statement_limits(connection)
    with limited, connection.cursor() as cursor:
        cursor.execute(preamble + sql, parameters)
        while preamble and getattr(cursor, "statusmessage", "") == "SET":  # only in psycopg 3
            cursor.nextset()
        return cursor.fetchall()


def plain_rows(queryset: QuerySet) -> Sequence[tuple]:
    """Returns the rows of a `values_list` as the driver gives them, at far less than the ORM's cost."""
    connection = our_connection()
    with connection.cursor() as cursor:
        cursor.execute(*compile_query(queryset, connection))
        return cursor.fetchall()


def epoch(time: datetime) -> float:
    """What `Epoch` makes of a time. Only PostgreSQL knows the zone of one that has none."""
    if time.tzinfo is None and our_connection().vendor != "postgresql":
        time = time.replace(tzinfo=UTC)
    return time.timestamp()


def epoch_sql(vendor: str, column: str) -> str:
    """Returns SQL for a datetime column as Unix seconds."""
    if vendor == "sqlite":
        return f"round((julianday({column}) - 2440587.5) * 86400000) / 1000"
    if vendor == "mysql":
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column}) / 1e6"
    return f"date_part('epoch', {column})"


class Epoch(Func):
    """A time as Unix seconds, which is far cheaper to fetch than a datetime."""

    output_field = FloatField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **context: Any) -> Any:
        context["template"] = epoch_sql(connection.vendor, "%(expressions)s")
        return super().as_sql(compiler, connection, *args, **context)


def newest_limit_sql(vendor: str, count: int) -> str:
    """Returns the LIMIT clause of a query for a person's newest rows."""
    # PostgreSQL expects a short history, and would sort the whole of a long one. It walks the index only
    # if it cannot see the limit.
    return f"LIMIT (SELECT {count})" if vendor == "postgresql" else f"LIMIT {count}"
