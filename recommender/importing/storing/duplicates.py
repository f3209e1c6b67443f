"""Finds the stored events that a file's lines already stand for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Max, QuerySet

from recommender.core.db import plain_rows
from recommender.engine.terms import Kind
from recommender.importing.lines import CANCELLED, Line, parse_time
from recommender.importing.lookups import id_list, with_products
from recommender.importing.originals import Original
from recommender.models import Event
from recommender.tracking.order_lines import SAME_ORDER_WITHIN, agree, may_be_line

_MOST_REPEATS = 2**20


class Duplicate(NamedTuple):
    """A stored event that a line of the file stands for."""

    pk: int
    batch: int | None
    person: str
    event: Event | None = None  # fetched only where the line may tell of a refund

    @classmethod
    def of(cls, event: Event) -> "Duplicate":
        return cls(event.pk, event.batch, event.person, event)


class DuplicateFinder:
    """Takes lines in order of time. Each stored event stands for one line at most."""

    def __init__(self, span: tuple[str, str], original: Original, *, orders_may_change: bool) -> None:
        self._orders_may_change = orders_may_change
        self._stored = Event.objects.filter(pk__lte=Event.objects.aggregate(last=Max("pk"))["last"] or 0)
        if original.batches:
            self._stored = self._stored.exclude(original.rows(Event))
        self._times = list(_time_bounds(*span))
        self._taken: set[int] = set()  # from the lines before, in case an order goes on

    def find(self, lines: list[Line]) -> dict[int, Duplicate]:
        """Returns the stored events by the fingerprints of their lines."""
        first, last = (
            parse_time(lines[0].time) - SAME_ORDER_WITHIN,
            parse_time(lines[-1].time) + SAME_ORDER_WITHIN,
        )
        if not self._times or last < min(self._times) or first > max(self._times):
            return {}
        rows = plain_rows(_by_fingerprint(lines).values_list("fingerprint", "pk", "batch", "person"))
        duplicates = {fingerprint: Duplicate(pk, batch, person) for fingerprint, pk, batch, person in rows}
        refunding = [line for line in lines if line.kind == CANCELLED or line.refunded != "0"]
        duplicates |= {event.fingerprint: Duplicate.of(event) for event in _by_fingerprint(refunding)}
        taken = self._taken | {duplicate.pk for duplicate in duplicates.values()}
        others = [line for line in lines if line.order and line.fingerprint not in duplicates]
        for fingerprint, event in self._in_same_order(others, taken).items():
            duplicates[fingerprint] = Duplicate.of(event)
        self._taken = taken - self._taken
        return duplicates

    def _in_same_order(self, lines: list[Line], taken: set[int]) -> dict[int, Event]:
        """What the shop has recorded itself, or another export has spelled in another way."""
        stored, duplicates = defaultdict(list), {}
        for event in with_products(self._stored, "order", {(line.order, line.product) for line in lines}):
            stored[event.order, event.product].append(event)
        for line in lines if stored else ():
            events = stored.get((line.order, line.product), ())
            if fitting := [event for event in events if event.pk not in taken and self._fits(event, line)]:
                duplicate = max(fitting, key=lambda event: _match_rank(event, line))
                duplicates[line.fingerprint] = duplicate
                taken.add(duplicate.pk)
        return duplicates

    def _fits(self, event: Event, line: Line) -> bool:
        time = parse_time(line.time)
        if not may_be_line(event, line.variant, time):
            return False
        if event.batch is None:
            return True
        if 0 < line.fingerprint - (event.fingerprint or 0) < _MOST_REPEATS:
            return False  # the line repeats the very row that this event came from
        same_buyer = event.time == time or agree(event.person, line.person)
        return same_buyer and (self._orders_may_change or event.quantity == Decimal(line.quantity))


def _by_fingerprint(lines: Iterable[Line]) -> QuerySet:
    return Event.objects.filter(fingerprint__in=id_list(line.fingerprint for line in lines))


def _match_rank(event: Event, line: Line) -> tuple[bool, bool, int]:
    return event.variant == line.variant, event.quantity == Decimal(line.quantity), -event.pk


def _time_bounds(first: str, last: str) -> Iterator[datetime]:
    """Of the stored events around the file's. Most of a first import lies outside, and needs no look-up."""
    around = parse_time(first) - SAME_ORDER_WITHIN, parse_time(last) + SAME_ORDER_WITHIN
    for kind in Kind:
        times = Event.objects.filter(kind=kind, time__range=around).values_list("time", flat=True)
        yield from times.order_by("time")[:1]
        yield from times.order_by("-time")[:1]
