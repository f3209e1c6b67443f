"""Pages through a table of any size, newest first. It never counts, and no query reads without a bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

PAGE = 50
SCANNED = 40_000  # rows of each stream that one page may read for a condition that no index serves


@dataclass(frozen=True)
class Place:
    """The rows before this time come next, and those at this time with a lower id."""

    time: datetime
    pk: int = 0


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    next: Place | None

    @property
    def is_cut_short(self) -> bool:
        """Whether the search paused before it had filled the page."""
        return self.next is not None and len(self.rows) < PAGE


def browse(streams: Sequence[QuerySet], start: Place | None, unindexed: Q) -> Page:
    """An index must give each stream in order of time."""
    streams = [stream.order_by("-time", "-pk") for stream in streams]
    if start:
        streams = [
            one.filter(time__lte=start.time).exclude(time=start.time, pk__gte=start.pk) for one in streams
        ]
    horizon = _horizon(streams) if unindexed else None
    within = unindexed & Q(time__gte=horizon) if horizon else unindexed
    rows = [row for stream in streams for row in stream.filter(within)[: PAGE + 1]]
    rows.sort(key=lambda row: (row.time, row.pk), reverse=True)
    if len(rows) > PAGE:
        return Page(rows[:PAGE], Place(rows[PAGE - 1].time, rows[PAGE - 1].pk))
    return Page(rows, Place(horizon) if horizon else None)


def _horizon(streams: Sequence[QuerySet]) -> datetime | None:
    times = (stream.order_by("-time").values_list("time", flat=True) for stream in streams)
    return max((time for some in times for time in some[SCANNED : SCANNED + 1]), default=None)
