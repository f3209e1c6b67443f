"""Reading and writing where the ORM's cost for each row or statement would dominate."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django.db.models import Field, FloatField, Func, Model, QuerySet
from django.db.models.constants import OnConflict

from recommender.core.db.connection import our_connection
from recommender.core.db.limits import limits_of_one
from recommender.core.django_internals import compile_query


def read_with_timeout(sql: str, parameters: Sequence[Any]) -> Sequence[tuple]:
    """One query under the limits of `db_timeout`."""
    connection = our_connection()
    limited, preamble = limits_of_one(connection)
    with limited, connection.cursor() as cursor:
        cursor.execute(preamble + sql, parameters)
        while preamble and getattr(cursor, "statusmessage", "") == "SET":  # only in psycopg 3
            cursor.nextset()
        return cursor.fetchall()


def insert_with_timeout(rows: Sequence[Model], *, durable: bool) -> None:
    """What `bulk_create(ignore_conflicts=True)` would run, in a fifth of the time that it takes to say so.

    Unless it is `durable`, PostgreSQL does not wait for its disk, and may lose the write if it crashes.
    """
    connection = our_connection()
    start, fields, end = _insert_parts(type(rows[0]), connection.vendor)
    marks = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    values = [
        field.get_db_prep_save(getattr(row, field.attname), connection) for row in rows for field in fields
    ]
    limited, preamble = limits_of_one(connection, durable=durable)
    with limited, connection.cursor() as cursor:
        cursor.execute(f"{preamble}{start} VALUES {marks} {end}", values)


@cache
def _insert_parts(model: type[Model], vendor: str) -> tuple[str, list[Field], str]:
    operations: Any = our_connection().ops
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(operations.quote_name(field.column) for field in fields)
    start = f"{operations.insert_statement(OnConflict.IGNORE)} {operations.quote_name(model._meta.db_table)}"
    return (
        f"{start} ({columns})",
        fields,
        operations.on_conflict_suffix_sql(fields, OnConflict.IGNORE, None, None),
    )


def plain_rows(queryset: QuerySet) -> Sequence[tuple]:
    """The rows of a `values_list` as the driver gives them, at a fraction of the ORM's cost for each."""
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
