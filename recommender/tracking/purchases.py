"""Stores each order line once, whether it comes from `track`, from `Catalog.purchases` or from both."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, pairwise
from typing import Any

from recommender.core.db import batched
from recommender.engine.terms import Kind
from recommender.identity.addresses import link_spellings
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Event, EventEdit, StaleDay
from recommender.models.base import fingerprint
from recommender.tracking.joining import follow_links
from recommender.tracking.order_lines import SAME_ORDER_WITHIN, agree, may_be_line, stored_lines
from recommender.tracking.refunds import refunded_quantity, refunds_by_event

_CATALOG_FIELDS = ("line", "variant", "quantity", "refunded", "price", "currency")
_NOBODY, _GUEST, _ACCOUNT = range(3)  # how much a key says about the buyer


def save_purchases(lines: Sequence[Event], *, from_catalog: bool = False) -> int:
    """Stores order lines and returns how many were new. `Catalog.purchases` overrules what was tracked."""
    follow_links(lines)
    orders = {line.order for line in lines if line.order}
    opt_outs = OptOutFilter.of((line.person for line in lines), orders)
    stored = stored_lines(orders)
    refunds = refunds_by_event(event.pk for event in chain.from_iterable(stored.values()) if from_catalog)

    admitted = [line for line in lines if opt_outs.admits(line.person, line.time, line.order)]
    superseded = _Superseded(stored, admitted if from_catalog else [])
    new: list[Event] = []
    changed: list[Event] = []
    matched: set[int] = set()  # by `id`, since unsaved rows cannot be hashed
    for line in admitted:
        siblings = stored[line.order, line.product] if line.order else []
        duplicate = _find_duplicate(line, siblings, matched) or superseded.replaced_by(line, matched)
        if duplicate:
            line.refunded = refunded_quantity(line.quantity, line.refunded, refunds[duplicate.pk])
            if _merge(duplicate, line, from_catalog):
                changed.append(duplicate)
        else:
            if line.order:
                line.fingerprint = _unused_fingerprint(line, siblings)
            siblings.append(line)
            new.append(line)
        matched.add(id(duplicate or line))
    link_spellings(line.person for line in (*new, *changed))
    _insert(new)
    StaleDay.note(line.time for line in (*new, *changed))
    return len(new)


class _Superseded:
    """The stored lines that the shop's own version of their order no longer has.

    One gives way only to a line that takes its place, since `Catalog.purchases` may leave lines out.
    """

    def __init__(self, stored: Mapping[Any, list[Event]], shops_lines: Sequence[Event]) -> None:
        orders = {line.order for line in shops_lines}
        current = {(line.order, line.product, line.line) for line in shops_lines}
        self._by_order: dict[str | None, list[Event]] = defaultdict(list)
        for event in chain.from_iterable(stored.values()):
            is_gone = event.order in orders and (event.order, event.product, event.line) not in current
            if is_gone and event.line and event.batch is None and event.kind == Kind.PURCHASE:
                self._by_order[event.order].append(event)

    def replaced_by(self, line: Event, matched: set[int]) -> Event | None:
        """Returns the line that was deleted and made again, or else whose product was exchanged, if any."""
        if not line.line:
            return None
        made_again, exchanged = [], []
        for event in self._by_order[line.order]:
            if id(event) in matched or abs(event.time - line.time) > SAME_ORDER_WITHIN:
                continue
            if (event.product, event.variant) == (line.product, line.variant):
                made_again.append(event)
            elif event.line == line.line:
                exchanged.append(event)
        return next(iter(made_again or exchanged), None)


def _find_duplicate(line: Event, siblings: list[Event], matched: set[int]) -> Event | None:
    """Returns the row that already stands for this line, among those of its order and product."""
    candidates = []
    for event in siblings:
        if line.line and event.line == line.line:
            return event
        # A tracked line may be dated by a late payment, so only an imported one has to be close in time.
        time = None if event.batch is None else line.time
        if (
            id(event) not in matched
            and agree(event.line, line.line)
            and may_be_line(event, line.variant, time)
        ):
            candidates.append(event)
    return max(candidates, key=lambda event: event.variant == line.variant, default=None)


def _unused_fingerprint(line: Event, siblings: list[Event]) -> int:
    """Both routes give a line the same fingerprint, so that only one of two racing inserts succeeds."""
    used = {event.fingerprint for event in siblings}
    return next(one for one in _fingerprints(line) if one not in used)


def _fingerprints(line: Event) -> Iterator[int]:
    """Yields the fingerprints for the first, second and further lines of this product in this order."""
    for number in count():
        yield fingerprint("order", line.order, line.variant or line.product, number)


def _insert(lines: list[Event]) -> None:
    """Inserts lines. One that loses a race to another line of its order takes the next fingerprint."""
    while lines:
        Event.objects.bulk_create(lines, ignore_conflicts=True)
        lines = list(_displaced(lines))
        for line in lines:
            line.fingerprint = _next_fingerprint(line)


def _next_fingerprint(line: Event) -> int:
    pairs = pairwise(_fingerprints(line))
    return next(following for own, following in pairs if own == line.fingerprint)


def _displaced(lines: list[Event]) -> Iterator[Event]:
    """Yields the lines whose fingerprint is held by a row with another line number."""
    for batch in batched(line for line in lines if line.order and line.line):
        holders = Event.objects.filter(fingerprint__in=[line.fingerprint for line in batch])
        line_numbers = dict(holders.values_list("fingerprint", "line"))
        for line in batch:
            if not agree(line_numbers.get(line.fingerprint, ""), line.line):
                yield line


def _merge(stored: Event, line: Event, from_catalog: bool) -> bool:
    """Updates a stored line with what a new report knows better. Returns whether it changed."""
    values: dict[str, Any] = {}
    if from_catalog:
        values["batch"] = None  # undoing the import that first brought the line must now leave it
        for name in _CATALOG_FIELDS:
            if getattr(line, name) not in (None, ""):
                values[name] = getattr(line, name)
        if line.product != stored.product:
            values.update(product=line.product, variant=line.variant)
    if _names_buyer_better(line, stored, from_catalog):
        values["person"] = line.person

    changes = {name: value for name, value in values.items() if value != getattr(stored, name)}
    for name, value in changes.items():
        setattr(stored, name, value)
    if changes:
        Event.objects.filter(pk=stored.pk).update(**changes)
        EventEdit.record([stored])
    return bool(changes)


def _names_buyer_better(line: Event, stored: Event, from_catalog: bool) -> bool:
    new, old = _buyer_kind(line.person), _buyer_kind(stored.person)
    if new != old:
        return new > old
    # The shop's own key for an account is better than a file's.
    return from_catalog or (stored.batch is not None and new == _ACCOUNT)


def _buyer_kind(person: str) -> int:
    if not person:
        return _NOBODY
    return _GUEST if person.startswith(VISITOR_PREFIX) else _ACCOUNT
