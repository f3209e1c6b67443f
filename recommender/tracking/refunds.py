"""Applies the refunds that `track` and the API report to stored order lines.

A report is an unsaved purchase of quantity 0, so that it takes the same way to the database as any other
row. Its `refunded` is the total refunded so far, which makes it safe to send twice.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from django.db.models import Model

from recommender.core.db import batched
from recommender.core.errors import logger
from recommender.engine.terms import Kind
from recommender.models import Event, EventEdit, Refund, StaleDay
from recommender.tracking.order_lines import agree, may_be_line, stored_lines

_NO_IMPORT = 0  # the `batch` of a refund that came from no file


def is_refund(row: Model | None) -> bool:
    return isinstance(row, Event) and row.kind == Kind.PURCHASE and row.quantity == 0


def save_refunds(reports: Sequence[Event]) -> None:
    """Raises each line's refunded quantity. A report that fits several lines fills one after the other."""
    for report in reports:
        lines = refunded_lines(report)
        if not lines:
            logger.warning("Ignored a refund: order %s has no product %s.", report.order, report.product)
        remaining = report.refunded
        for line in lines:
            quantity = min(remaining, line.quantity)
            remaining -= quantity
            if quantity > line.refunded:
                _set_refunded(line, quantity)


def refunded_lines(report: Event) -> list[Event]:
    """Returns the stored lines that a refund can be about, those with the most refunds first."""
    siblings = stored_lines([report.order or ""])[report.order, report.product]
    lines = [line for line in siblings if report.line and line.line == report.line]
    if not lines:
        lines = [one for one in siblings if agree(one.line, report.line) and may_be_line(one, report.variant)]
    # An imported order with the same number may be an old shop's.
    lines = [line for line in lines if line.batch is None] or lines
    return sorted(lines, key=lambda line: (-line.refunded, line.pk))


def _set_refunded(line: Event, quantity: Decimal) -> None:
    """The `Refund` keeps a later order sync, or the undoing of an import, from forgetting this report."""
    earlier = Refund.objects.filter(event=line.pk).order_by("pk").last()
    before = earlier.before if earlier else line.refunded
    Refund.objects.create(
        batch=_NO_IMPORT, person=line.person, event=line.pk, quantity=quantity, before=before
    )
    Event.objects.filter(pk=line.pk, refunded__lt=quantity).update(refunded=quantity)
    EventEdit.record([line])
    StaleDay.note([line.time])


def refunds_by_event(event_ids: Iterable[int]) -> defaultdict[int, list[Refund]]:
    """Returns what files and reports have said about the refunds of these events, oldest first."""
    refunds = defaultdict(list)
    for batch in batched(event_ids):
        for refund in Refund.objects.filter(event__in=batch).order_by("pk"):
            refunds[refund.event].append(refund)
    return refunds


def returned_quantity(refunds: Iterable[Refund]) -> Decimal:
    """Adds up the single returns, which have a fingerprint. The other entries are running totals."""
    return sum((refund.quantity for refund in refunds if refund.fingerprint is not None), Decimal(0))


def refunded_quantity(quantity: Decimal, from_catalog: Decimal, refunds: Sequence[Refund]) -> Decimal:
    """Returns how much of a line is refunded. All sources may mean the same refund, so the highest counts."""
    totals = [refund.quantity for refund in refunds]
    return min(quantity, max(from_catalog, returned_quantity(refunds), *totals))
