"""Finds the purchases that returns belong to."""

from collections import defaultdict
from decimal import Decimal

from recommender.engine.terms import Kind
from recommender.importing.lines import RETURN, Line, parse_time
from recommender.importing.lookups import id_list, with_products
from recommender.importing.storing.refunds import RefundUpdater
from recommender.models import Event, Refund
from recommender.tracking.order_lines import SAME_ORDER_WITHIN, agree


def stored_returns(lines: list[Line]) -> dict[int, int | None]:
    """Returns the fingerprints of the lines that are stored already, by the ids of their `Refund` rows."""
    entries = Refund.objects.filter(fingerprint__in=id_list(line.fingerprint for line in lines))
    return dict(entries.values_list("pk", "fingerprint"))


def apply_returns(lines: list[Line], batch: int, cancelled: set[tuple[str, str]]) -> list[Line]:
    """Gives back those that no purchase fits. `cancelled` is as `Stage.cancelled_lines` returns it."""
    purchases = _PurchaseFinder(lines, cancelled)
    updater, unmatched = RefundUpdater(purchases.all.values()), []
    for line in lines:
        left = Decimal(line.quantity)
        for event in purchases.fitting(line):
            if (taken := min(left, updater.returnable(event))) > 0:
                updater.add_return(event, taken, line.fingerprint, batch)
                left -= taken
        if left == Decimal(line.quantity):
            unmatched.append(line)
    updater.save()
    return unmatched


class _PurchaseFinder:
    def __init__(self, lines: list[Line], cancelled: set[tuple[str, str]]) -> None:
        self._cancelled = cancelled
        people = {(line.person, line.product) for line in lines if line.person and line.kind == RETURN}
        of_people = with_products(Event.objects.all(), "person", people)
        orders = {(line.order, line.product) for line in lines if line.order}
        of_orders = with_products(Event.objects.all(), "order", orders)
        self.all = {event.pk: event for event in [*of_people, *of_orders] if event.kind == Kind.PURCHASE}
        self._by_order, self._by_person = defaultdict(list), defaultdict(list)
        for event in self.all.values():
            self._by_order[event.order, event.product].append(event)
            self._by_person[event.person, event.product].append(event)

    def fitting(self, line: Line) -> list[Event]:
        """The likeliest first. A credit note has a number of its own, so then the customer has to tell."""
        time, price = parse_time(line.time), line.price and Decimal(line.price)
        found = [event for event in self._by_order[line.order, line.product] if _in_order(event, line)]
        has_own_order = found or (line.order, line.product) in self._cancelled
        if not has_own_order and line.person and line.kind == RETURN:
            found = [event for event in self._by_person[line.person, line.product] if event.time <= time]
        return sorted(
            (event for event in found if agree(event.variant, line.variant)),
            key=lambda event: (event.variant == line.variant, event.price == price, event.time, event.pk),
            reverse=True,
        )


def _in_order(event: Event, line: Line) -> bool:
    age = parse_time(line.time) - event.time
    if not line.order or (line.kind != RETURN and age.total_seconds() <= 0):
        return False  # then it is a line of its own, cancelled while the order's others stand
    same_buyer = agree(event.person, line.person) or event.batch is None
    return age >= -SAME_ORDER_WITHIN and (same_buyer or age <= SAME_ORDER_WITHIN)
