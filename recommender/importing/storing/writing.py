"""Writes many rows quickly, without holding up the shop."""

import json
from collections.abc import Iterator, Sequence
from math import inf
from time import monotonic, sleep
from typing import Any

from django.db import reset_queries
from django.db.models import F, Model
from django.db.models.constants import OnConflict

from recommender.database import atomic, our_connection
from recommender.models.imports import Import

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
    if not rows:
        return
    connection, meta = our_connection(), model._meta
    fields = {field.name: field for field in meta.concrete_fields if not field.primary_key}
    rest = {
        name: constants.get(name, field.get_default()) for name, field in fields.items() if name not in names
    }
    columns = ", ".join(connection.ops.quote_name(str(fields[name].column)) for name in [*names, *rest])
    start = f"{connection.ops.insert_statement(OnConflict.IGNORE)} {connection.ops.quote_name(meta.db_table)}"
    values = tuple(rest.values())
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Neither driver has a quicker way that the other shares.
            casts = [
                f"(row ->> {at})::{fields[name].cast_db_type(connection)}" for at, name in enumerate(names)
            ]
            select = (
                f"SELECT {', '.join(casts + ['%s'] * len(rest))} FROM jsonb_array_elements(%s::jsonb) row"
            )
            cursor.execute(
                f"{start} ({columns}) {select} ON CONFLICT DO NOTHING", [*values, json.dumps(rows)]
            )
        else:
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"{start} ({columns}) VALUES ({marks})", [row + values for row in rows])


def analyze(model: type[Model]) -> None:
    """Until PostgreSQL has looked at a table that has grown this much, it scans all of it for each query."""
    if (connection := our_connection()).vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {connection.ops.quote_name(model._meta.db_table)}")
