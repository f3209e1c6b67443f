"""Rows that met a locked or missing table. They go with this worker's next write."""

import atexit
from collections import deque
from contextlib import suppress
from typing import Any

from django.db import InterfaceError, OperationalError, ProgrammingError
from django.db.models import Model

from recommender.core.db import db_timeout, our_connection
from recommender.core.errors import log_errors
from recommender.identity.opt_outs import OptOutFilter
from recommender.models import Click, Event, Impression
from recommender.tracking.joining import follow_links
from recommender.tracking.repeats import is_stored, is_view, marked
from recommender.tracking.writing import write_impatiently

_rows: deque[Model] = deque(maxlen=10_000)


def write_or_keep(rows: list[Model]) -> None:
    _write_or_keep(_take(), rows)


def clear() -> None:
    _rows.clear()


def _take(most: int = 200) -> list[Model]:
    rows: list[Model] = []
    with suppress(IndexError):
        while len(rows) < most:
            rows.append(_rows.popleft())
    return rows


def _write_or_keep(waiting: list[Model], rows: list[Model]) -> None:
    try:
        if wanted := _still_wanted(waiting) + rows:
            write_impatiently(wanted)
    except (OperationalError, ProgrammingError, InterfaceError):
        _rows.extend(waiting + rows)
        atexit.unregister(_write_all)
        atexit.register(_write_all, our_connection().settings_dict["NAME"])
        raise


def _write_all(database: str) -> None:
    """A worker that is restarted takes nothing with it. What a test left must not reach the real database."""
    with log_errors("write the events that were kept"):
        while _rows and database == our_connection().settings_dict["NAME"]:
            _write_or_keep(_take(), [])


def _still_wanted(rows: list[Any]) -> list[Model]:
    """While rows waited, someone may have signed in, objected or been erased, or a view come again."""
    if not (personal := [row for row in rows if hasattr(row, "person")]):
        return rows
    with db_timeout():
        follow_links([row for row in personal if isinstance(row, Event | Impression | Click)])
        gate = OptOutFilter.of(row.person for row in personal)
        rows = [row for row in rows if not hasattr(row, "person") or gate.admits(row.person, row.time)]
        rows = [row for row in rows if not (is_view(row) and is_stored(row))]
    return list(map(marked, rows))
