"""The rows that are stored under a person's keys."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from django.apps import apps
from django.db.models import Count, Max, Min, Model, Q, QuerySet

from recommender.core import config_cache
from recommender.core.db import batched
from recommender.identity.opt_outs import save_erasures
from recommender.models import AddressLink, Event, HistoryRemoval, OptOut, Rating, VisitorLink

# A file may date an order a little differently than the one that brought it.
_IMPORTED_DATE_MARGIN = timedelta(days=2)
# A purchase that was tracked at its payment comes back from the shop's books with the date of its order.
_PAID_WITHIN = timedelta(days=90)


def rows_of(keys: Collection[str]) -> dict[type[Model], QuerySet]:
    """Returns these keys' rows in each of our tables that has a column `person`."""
    rows: dict[type[Model], QuerySet] = {}
    for model in apps.get_app_config("recommender").get_models():
        if not model._meta.proxy and _has_field(model, "person"):
            rows[model] = model._default_manager.filter(person__in=keys)
    rows[VisitorLink] = VisitorLink.objects.filter(Q(person__in=keys) | Q(visitor__in=keys))
    return rows


def keys_with_history(keys: Collection[str]) -> set[str]:
    """Returns those of the keys that have an event or a rating."""
    found: set[str] = set()
    for batch in batched(keys):
        for model in (Event, Rating):
            found.update(model.objects.filter(person__in=batch).values_list("person", flat=True).distinct())
    return found


def erase_rows(keys: Collection[str], now: datetime, *, keep_later: bool = False) -> int:
    """Deletes these keys' rows, bars their orders from being stored again, and returns the number of rows.

    With `keep_later`, the rows that are dated after `now` stay, and so do the keys' address links.
    """
    tables = rows_of(keys)
    if keep_later:
        del tables[AddressLink]
        for model, rows in tables.items():
            if _has_field(model, "time"):
                tables[model] = rows.filter(time__lte=now)
    save_erasures(_order_erasures(tables[Event], now))
    deleted = {model: rows.delete()[0] for model, rows in tables.items()}
    HistoryRemoval.record(deleted[Event] + deleted[Rating])
    if deleted[Event]:
        config_cache.touch()  # so that workers drop the histories that they keep in memory
    return sum(deleted.values())


def _order_erasures(events: QuerySet[Event], now: datetime) -> Iterable[OptOut]:
    """Bars each order around its own date only, since an old shop's order may share a number with ours."""
    orders = (
        events.exclude(order=None).values_list("order").annotate(Min("time"), Max("time"), Count("batch"))
    )
    for order, first, last, is_imported in orders:
        if is_imported:
            start, end = first - _IMPORTED_DATE_MARGIN, min(last + _IMPORTED_DATE_MARGIN, now)
        else:
            start, end = first - _PAID_WITHIN, now
        yield OptOut(OptOut.digest_of_order(order), erased_from=start, erased_until=max(end, last))


def _has_field(model: type[Model], name: str) -> bool:
    return any(field.name == name for field in model._meta.concrete_fields)
