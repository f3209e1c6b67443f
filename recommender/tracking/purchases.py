"""Stores each order line once, whether it comes from `track`, from the shop's books or from both."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import count

from recommender.core.db import batched
from recommender.engine.terms import Kind
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Event, StaleDay
from recommender.models.base import fingerprint
from recommender.tracking.joining import follow_links

# An old shop's order may have the number of one of ours, but hardly its product and date as well.
SAME_ORDER_WITHIN = timedelta(days=2)

_BOOKED = ("line", "variant", "quantity", "refunded", "price", "currency", "batch")


def save_purchases(lines: Sequence[Event], *, from_books: bool = False) -> int:
    """Returns how many lines were new. What comes from the shop's books overrules what was tracked."""
    follow_links(lines)
    orders = {line.order for line in lines if line.order}
    gate = OptOutFilter.of((line.person for line in lines), orders)
    stored: dict[tuple[str | None, str], list[Event]] = defaultdict(list)
    for batch in batched(orders):
        for event in Event.objects.filter(order__in=batch):
            stored[event.order, event.product].append(event)

    new: list[Event] = []
    changed: list[Event] = []
    taken: set[int] = set()
    for line in lines:
        if not gate.admits(line.person, line.time, line.order):
            continue
        siblings = stored[line.order, line.product] if line.order else []
        if twin := _twin(line, siblings, taken):
            changed += [twin] if _merge(twin, line, from_books) else []
        else:
            if line.order:
                line.fingerprint = _fingerprint(line, siblings)
            siblings.append(line)
            new.append(line)
        taken.add(id(twin or line))
    _insert(new)
    StaleDay.note(line.time for line in (*new, *changed))
    return len(new)


def _twin(line: Event, siblings: list[Event], taken: set[int]) -> Event | None:
    """The row that already stands for this line. One route may know less than the other."""
    for event in siblings:
        if line.line and event.line == line.line:
            return event
    possible = [
        event
        for event in siblings
        if id(event) not in taken
        and event.kind == Kind.PURCHASE
        and not (event.line and line.line)
        and (event.variant == line.variant or not (event.variant and line.variant))
        and (event.batch is None or abs(event.time - line.time) <= SAME_ORDER_WITHIN)
    ]
    return max(possible, key=lambda event: event.variant == line.variant, default=None)


def _fingerprint(line: Event, siblings: list[Event]) -> int:
    """Both routes give a line the same one, so that only one of two racing inserts succeeds."""
    used = {event.fingerprint for event in siblings}
    return next(one for one in _fingerprints(line) if one not in used)


def _fingerprints(line: Event) -> Iterator[int]:
    return (fingerprint("order", line.order, line.variant or line.product, number) for number in count())


def _insert(lines: list[Event]) -> None:
    """A line that loses a race to another line of its order and product takes the next fingerprint."""
    while lines:
        Event.objects.bulk_create(lines, ignore_conflicts=True)
        lines = list(_displaced(lines))
        for line in lines:
            prints = _fingerprints(line)
            line.fingerprint = next(next(prints) for one in prints if one == line.fingerprint)


def _displaced(lines: list[Event]) -> Iterator[Event]:
    for batch in batched(line for line in lines if line.order and line.line):
        holders = Event.objects.filter(fingerprint__in=[line.fingerprint for line in batch]).exclude(line="")
        numbers = dict(holders.values_list("fingerprint", "line"))
        yield from (line for line in batch if numbers.get(line.fingerprint, line.line) != line.line)


def _merge(stored: Event, line: Event, from_books: bool) -> bool:
    """Whether the stored line had to change."""
    known = {name: getattr(line, name) for name in _BOOKED} if from_books else {}
    known = {name: value for name, value in known.items() if value not in (None, "") or name == "batch"}
    certainty, before = _certainty(line.person), _certainty(stored.person)
    if certainty > before or (certainty == before and (from_books or (stored.batch and certainty == 2))):
        known["person"] = line.person
    if changes := {name: value for name, value in known.items() if value != getattr(stored, name)}:
        stored.__dict__.update(changes)
        Event.objects.filter(pk=stored.pk).update(**changes)
    return bool(changes)


def _certainty(person: str) -> int:
    """An account says more than a visitor, and a visitor more than nobody."""
    return 0 if not person else 1 if person.startswith(VISITOR_PREFIX) else 2
