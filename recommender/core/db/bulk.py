"""Writes many rows quickly."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from django.db.models import Model

from recommender.core.db.batches import batched
from recommender.core.db.connection import our_connection

_PARAMETERS = 980  # SQLite before 3.32 takes 999


def insert(model: type[Model], names: Sequence[str], rows: Sequence[tuple], **constants: Any) -> None:
    """`bulk_create` for values that the driver takes as they are. Ids follow the order of the rows."""
    connection, meta = our_connection(), model._meta
    fields = {field.name: field for field in meta.concrete_fields if not field.primary_key}
    rest = {name: field.get_default() for name, field in fields.items() if name not in names} | constants
    columns = {name: connection.ops.quote_name(str(fields[name].column)) for name in [*names, *rest]}
    target = f"{connection.ops.quote_name(meta.db_table)} ({', '.join(columns.values())})"
    values = tuple(rest.values())
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            for listed, parameters in value_lists(rows, "%s"):
                select = f"SELECT *{', %s' * len(rest)} FROM (VALUES {listed})"
                cursor.execute(f"INSERT INTO {target} {select}", [*values, *parameters])
        elif rows and connection.vendor == "postgresql":
            _copy(cursor.cursor, target, (row + values for row in rows))
        elif rows:
            statement = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
            cursor.executemany(statement, [row + values for row in rows])


def value_lists(rows: Sequence[tuple], mark: str) -> Iterator[tuple[str, list[Any]]]:
    """SQL for after VALUES, and its parameters. SQLite is much quicker with many rows to a statement."""
    width = len(rows[0]) if rows else 1
    one = f"({', '.join([mark] * width)})"
    for some in batched(rows, _PARAMETERS // width):
        yield ", ".join([one] * len(some)), list(chain.from_iterable(some))


def _copy(cursor: Any, target: str, rows: Iterable[tuple]) -> None:
    """PostgreSQL takes in the first rows while the later ones are still being spelled."""
    if hasattr(cursor, "copy"):
        with cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        from psycopg2.extras import execute_values  # type: ignore[import-untyped]

        execute_values(cursor, f"INSERT INTO {target} VALUES %s", rows, page_size=1000)


def analyze(model: type[Model]) -> None:
    """Until PostgreSQL has looked at a table that has grown this much, it scans all of it for each query."""
    if (connection := our_connection()).vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
