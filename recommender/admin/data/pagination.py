"""Keyset pagination, newest first, for tables of any size. It never counts, and every query has a bound."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

PAGE_SIZE = 50
MAX_SCANNED_ROWS = 40_000  # that one page may read of each queryset, for a condition that no index serves


@dataclass(frozen=True)
class Cursor:
    """Where a page starts: with the rows before this time, and those at this time with a lower id."""

    time: datetime
    pk: int = 0


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    next: Cursor | None

    @property
    def is_cut_short(self) -> bool:
        """Whether the search paused before it had filled the page."""
        return self.next is not None and len(self.rows) < PAGE_SIZE


def read_page(querysets: Sequence[QuerySet], start: Cursor | None, unindexed: Q) -> Page:
    """Returns the newest rows of all the querysets, each of which an index must give in order of time.

    `unindexed` is a further condition. The search for it stops early, and the next page goes on from there.
    """
    querysets = [_newest_first(queryset, start) for queryset in querysets]
    scan_limit = _scan_limit(querysets) if unindexed else None
    condition = unindexed
    if scan_limit:
        condition &= Q(time__gte=scan_limit)

    rows: list[Any] = []
    for queryset in querysets:
        rows += queryset.filter(condition)[: PAGE_SIZE + 1]
    rows.sort(key=lambda row: (row.time, row.pk), reverse=True)

    if len(rows) > PAGE_SIZE:
        last = rows[PAGE_SIZE - 1]
        return Page(rows[:PAGE_SIZE], Cursor(last.time, last.pk))
    return Page(rows, Cursor(scan_limit) if scan_limit else None)


def _newest_first(queryset: QuerySet, start: Cursor | None) -> QuerySet:
    if start:
        queryset = queryset.filter(time__lte=start.time).exclude(time=start.time, pk__gte=start.pk)
    return queryset.order_by("-time", "-pk")


def _scan_limit(querysets: Sequence[QuerySet]) -> datetime | None:
    """Returns how far back a page may search, or None if every queryset is small enough to read whole."""
    limits: list[datetime] = []
    for queryset in querysets:
        times = queryset.order_by("-time").values_list("time", flat=True)
        limits += times[MAX_SCANNED_ROWS : MAX_SCANNED_ROWS + 1]
    return max(limits, default=None)
