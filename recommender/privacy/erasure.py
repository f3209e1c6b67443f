"""Forgetting a person, and their objection to profiling."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Min
from django.utils import timezone

from recommender.core.db import atomic, batched
from recommender.models import Event, OptOut, Rating, Refund, ReplacedRating, VisitorLink, Withdrawal
from recommender.privacy.holdings import Person, rows_of
from recommender.tracking.purchases import SAME_ORDER_WITHIN

# A purchase that was tracked at its payment comes back from the shop's books with the date of its order.
_PAID_WITHIN = timedelta(days=90)

_HISTORY = (Event, Rating, VisitorLink, Refund, ReplacedRating)


def forget(person: Any) -> int:
    """Erases a user or a key, and keeps their past out of later imports and syncs. Counts the rows."""
    return erase(Person.of(person))


def erase(person: Person) -> int:
    now = timezone.now()
    with atomic():
        Withdrawal.objects.create()  # SQLite waits for its lock only if a transaction begins by writing
        keys = person.all_keys()
        people = [OptOut(OptOut.digest_of(key), erased_until=now) for key in keys]
        _bar([*people, *_orders(keys, now)])
        return sum(rows.delete()[0] for rows in rows_of(keys).values())


def set_objection(person: Any, objects: bool) -> None:
    """An objector's history is kept, unused, so that they can change their mind. What we made of it goes."""
    keys = Person.of(person).all_keys()
    with atomic():
        if objects:
            Withdrawal.objects.create()
            for model, rows in rows_of(keys).items():
                if model not in _HISTORY:
                    rows.delete()
        for key in keys:
            OptOut.objects.update_or_create({"objects_to_profiling": objects}, pk=OptOut.digest_of(key))


def _orders(keys: list[str], now: datetime) -> Iterator[OptOut]:
    """Each is barred around its own date only, since an old shop's order may share a number with ours."""
    lines = Event.objects.filter(person__in=keys, order__isnull=False)
    orders = lines.values_list("order").annotate(Min("time"), Max("time"), Count("batch"))
    for order, first, last, is_imported in orders:
        start = first - (SAME_ORDER_WITHIN if is_imported else _PAID_WITHIN)
        end = min(last + SAME_ORDER_WITHIN, now) if is_imported else now
        yield OptOut(OptOut.digest_of_order(order), erased_from=start, erased_until=max(end, last))


def _bar(opt_outs: list[OptOut]) -> None:
    """Widens those that exist, and leaves an objection as it is."""
    for batch in batched(opt_outs):
        known = OptOut.objects.in_bulk([new.pk for new in batch])
        OptOut.objects.bulk_create([new for new in batch if new.pk not in known], ignore_conflicts=True)
        for new in batch:
            if old := known.get(new.pk):
                OptOut.objects.filter(pk=new.pk).update(
                    erased_from=min(filter(None, [old.erased_from, new.erased_from]), default=None),
                    erased_until=max(filter(None, [old.erased_until, new.erased_until])),
                )
