"""Inserts many rows at once, in the way that each database is quickest at."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from django.db.models import Model

from recommender.core.db.batches import batched
from recommender.core.db.connection import our_connection
from recommender.core.django_internals import driver_cursor

_MAX_PARAMETERS = 980  # SQLite before 3.32 takes 999


def insert(model: type[Model], names: Sequence[str], rows: Sequence[tuple], **constants: Any) -> None:
    """Inserts rows of values for the fields `names`. Their ids follow their order.

    Every other field gets its value in `constants`, or else its default. Unlike `bulk_create`, this makes
    no instances and converts nothing, so each value must be of a type that the driver takes.
    """
    if not rows:
        return
    shared = _defaults(model, without=names) | constants
    target = _table_and_columns(model, [*names, *shared])
    shared_values = tuple(shared.values())
    vendor = our_connection().vendor
    if vendor == "sqlite":
        _insert_on_sqlite(target, rows, shared_values)
    elif vendor == "postgresql":
        _insert_on_postgresql(target, rows, shared_values)
    else:
        _insert_with_executemany(target, rows, shared_values)


def _defaults(model: type[Model], without: Sequence[str]) -> dict[str, Any]:
    defaults = {}
    for field in model._meta.concrete_fields:
        if not field.primary_key and field.name not in without:
            defaults[field.name] = field.get_default()
    return defaults


def _table_and_columns(model: type[Model], names: Sequence[str]) -> str:
    """Returns the SQL "table (column, …)" for these fields."""
    quote = our_connection().ops.quote_name
    columns = {field.name: quote(str(field.column)) for field in model._meta.concrete_fields}
    return f"{quote(model._meta.db_table)} ({', '.join(columns[name] for name in names)})"


def _insert_on_sqlite(target: str, rows: Sequence[tuple], shared: tuple) -> None:
    """Passes the shared values once for each statement, which leaves room for more rows in it."""
    selected = ", ".join(["*"] + ["%s"] * len(shared))
    with our_connection().cursor() as cursor:
        for values_sql, parameters in value_lists(rows, "%s"):
            statement = f"INSERT INTO {target} SELECT {selected} FROM (VALUES {values_sql})"
            cursor.execute(statement, [*shared, *parameters])


def _insert_on_postgresql(target: str, rows: Sequence[tuple], shared: tuple) -> None:
    whole_rows = (row + shared for row in rows)
    with driver_cursor(our_connection()) as cursor:
        if hasattr(cursor, "copy"):  # psycopg 3
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in whole_rows:
                    copy.write_row(row)
        else:
            from psycopg2.extras import execute_values  # type: ignore[import-untyped]

            execute_values(cursor, f"INSERT INTO {target} VALUES %s", whole_rows, page_size=1000)


def _insert_with_executemany(target: str, rows: Sequence[tuple], shared: tuple) -> None:
    """MySQL's driver makes statements of many rows out of this."""
    placeholders = ", ".join(["%s"] * (len(rows[0]) + len(shared)))
    with our_connection().cursor() as cursor:
        cursor.executemany(f"INSERT INTO {target} VALUES ({placeholders})", [row + shared for row in rows])


def value_lists(rows: Sequence[tuple], placeholder: str) -> Iterator[tuple[str, list[Any]]]:
    """Yields the SQL that follows VALUES and its parameters, for as many rows as one statement holds.

    SQLite is much quicker with these than with `executemany`.
    """
    if not rows:
        return
    width = len(rows[0])
    row_sql = f"({', '.join([placeholder] * width)})"
    for batch in batched(rows, _MAX_PARAMETERS // width):
        yield ", ".join([row_sql] * len(batch)), list(chain.from_iterable(batch))


def analyze(model: type[Model]) -> None:
    """Updates PostgreSQL's statistics. Without that, it scans the whole of a table that has just grown."""
    connection = our_connection()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
