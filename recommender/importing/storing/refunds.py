"""Keeps `Event.refunded` in step with what files have said, in whatever order they come and go.

A file gives either returns, which add up, or a running total, as an order's status does. The shop's own
books give a running total too. All may speak of the same refund, so the highest of them counts.
"""

from collections import defaultdict
from collections.abc import Collection
from decimal import Decimal

from recommender.importing.lookups import id_list
from recommender.models import Event, EventEdit, Refund, StaleDay
from recommender.tracking.refunds import refunded_quantity, refunds_by_event, returned_quantity


class RefundUpdater:
    def __init__(self, events: Collection[Event]) -> None:
        self._entries = refunds_by_event(event.pk for event in events)
        self._new: list[Refund] = []
        self._changed: set[Event] = set()

    def returnable(self, event: Event) -> Decimal:
        return event.quantity - returned_quantity(self._entries[event.pk])

    def add_return(self, event: Event, quantity: Decimal, fingerprint: int, batch: int) -> None:
        self._enter(event, Refund(quantity=quantity, fingerprint=fingerprint, batch=batch))

    def add_total(self, event: Event, quantity: Decimal, batch: int) -> bool:
        """Returns whether the total is new. It is kept if another file gave it too, as that may be undone."""
        if quantity <= self._before(event):
            return False
        totals = [entry.quantity for entry in self._entries[event.pk] if entry.fingerprint is None]
        self._enter(event, Refund(quantity=quantity, batch=batch))
        return quantity > max(totals, default=0)

    def withdraw(self, event: Event, batch: int) -> None:
        before = self._before(event)
        self._entries[event.pk] = [entry for entry in self._entries[event.pk] if entry.batch != batch]
        self._settle(event, before)

    def save(self) -> None:
        Refund.objects.bulk_create(self._new)
        alike = defaultdict(list)
        for event in self._changed:
            alike[event.refunded].append(event.pk)
        for refunded, ids in alike.items():
            Event.objects.filter(pk__in=id_list(ids)).update(refunded=refunded)
        EventEdit.record(self._changed)
        StaleDay.note(event.time for event in self._changed)

    def _enter(self, event: Event, entry: Refund) -> None:
        entry.event, entry.person, entry.before = event.pk, event.person, self._before(event)
        self._entries[event.pk].append(entry)
        self._new.append(entry)
        self._settle(event, entry.before)

    def _before(self, event: Event) -> Decimal:
        """The quantity refunded without the entries. If they did not leave this one, the shop has set it."""
        entries = self._entries[event.pk]
        is_ours = entries and event.refunded == refunded_quantity(event.quantity, entries[-1].before, entries)
        return entries[-1].before if is_ours else event.refunded

    def _settle(self, event: Event, before: Decimal) -> None:
        refunded = refunded_quantity(event.quantity, before, self._entries[event.pk])
        if refunded != event.refunded:
            event.refunded = refunded
            self._changed.add(event)
