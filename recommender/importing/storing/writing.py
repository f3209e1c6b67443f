"""Writes many rows quickly, without holding up the shop."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from time import monotonic, sleep
from typing import Any

from django.db import reset_queries
from django.db.models import F, Model

from recommender.database import atomic, our_connection
from recommender.importing.stage import value_lists
from recommender.models import Import

FIRST_TURN_SECONDS = 2.0
TURN_SECONDS = 0.75

_PAUSE_SECONDS = 0.11  # a connection that waits for SQLite's lock tries again every 0.1 s


def in_turns(batch: Import, steps: Iterator[object]) -> None:
    """Takes the steps in one transaction. SQLite has one lock for all writers, so there it takes turns."""
    connection = our_connection()
    is_shared = connection.vendor == "sqlite" and not connection.in_atomic_block
    seconds = FIRST_TURN_SECONDS if is_shared else inf
    while not _turn(batch, steps, seconds):
        sleep(_PAUSE_SECONDS)
        seconds = TURN_SECONDS


def _turn(batch: Import, steps: Iterator[object], seconds: float) -> bool:
    with atomic():
        # SQLite lets a transaction wait for the lock only if it begins with a write.
        Import.objects.filter(pk=batch.pk).update(status=F("status"))
        end = monotonic() + seconds
        for _step in steps:
            reset_queries()  # under DEBUG, Django keeps each one
            if monotonic() >= end:
                return False
    return True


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
