"""Decides whether two reports are about the same order line. Tracking, refunds and imports all ask here."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from recommender.core.db import batched
from recommender.engine.terms import Kind
from recommender.models import Event

# An old shop's order may have the number of one of ours, but hardly its product and date as well.
SAME_ORDER_WITHIN = timedelta(days=2)


def agree(first: str, second: str) -> bool:
    """Whether two variants, line numbers or buyers can be the same. A report may have left one blank."""
    return first == second or not first or not second


def may_be_line(stored: Event, variant: str, time: datetime | None = None) -> bool:
    """Whether a stored event, of the same order number and product, can be the line that a report is about.

    Pass the report's `time` where one of the two comes from a file, which may be another shop's.
    """
    if stored.kind != Kind.PURCHASE or not agree(stored.variant, variant):
        return False
    return time is None or abs(stored.time - time) <= SAME_ORDER_WITHIN


def stored_lines(orders: Iterable[str]) -> defaultdict[tuple[str | None, str], list[Event]]:
    """Returns the stored events of these orders, by order number and product."""
    lines = defaultdict(list)
    for batch in batched(orders):
        for event in Event.objects.filter(order__in=batch):
            lines[event.order, event.product].append(event)
    return lines
