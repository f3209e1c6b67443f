"""Counts the lists that were served, and their clicks."""

from collections import Counter, defaultdict
from datetime import date, datetime
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet, Sum, Value

from recommender.identity.counting import counted
from recommender.models import Click, ServedPage, TrafficTotal
from recommender.models.totals import day_of
from recommender.reports.days import ONE_DAY, midnight

_GROUP = ("placement", "algorithm", "fallback")
_MEASURES = ("impressions", "seen", "clicks")


def count_part(start: datetime, end: datetime) -> None:
    """Counts a part of a day that is not over, in place of what was stored for that part."""
    stored = TrafficTotal.objects.filter(day=day_of(start), since__gte=start, since__lt=end)
    _replace(stored, start, _raw_counts(start, end))


def count_day(day: date) -> None:
    """Counts a whole day, in place of its parts.

    A stored count is kept where it is higher, because the totals must outlive pruning and erasure.
    """
    start = midnight(day)
    stored = TrafficTotal.objects.filter(day=day)
    before = stored.values(*_GROUP).annotate(**{name: Sum(name) for name in _MEASURES})
    _replace(stored, start, [*before, *_raw_counts(start, midnight(day + ONE_DAY))])


def _raw_counts(start: datetime, end: datetime) -> list[Any]:
    pages = counted(ServedPage.objects.since(start).before(end))
    clicks = _first_clicks().filter(time__gte=start, time__lt=end)
    return [
        *(count._asdict() for count in pages.count_impressions()),
        *clicks.values("placement", "algorithm", fallback=Value("")).annotate(clicks=Count("*")),
    ]


def _first_clicks() -> QuerySet[Click]:
    """Returns the first click on each link, so that one which is forwarded or shared counts once."""
    clicks = counted(Click.objects.all())
    earlier = clicks.filter(
        impression=OuterRef("impression"), position=OuterRef("position"), pk__lt=OuterRef("pk")
    )
    return clicks.filter(~Exists(earlier))


def _replace(stored: QuerySet[TrafficTotal], since: datetime, counts: list[Any]) -> None:
    """Replaces stored totals with the highest value of each measure that `counts` has for each group."""
    highest: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for row in counts:
        group = tuple(row.pop(name) for name in _GROUP)
        highest[group] |= Counter(row)  # a union of counters keeps the maximum

    totals = []
    for (placement, algorithm, fallback), measures in highest.items():
        totals.append(
            TrafficTotal(
                day=day_of(since),
                since=since,
                placement=placement,
                algorithm=algorithm,
                fallback=fallback,
                **measures,
            )
        )
    stored.delete()
    TrafficTotal.objects.bulk_create(totals)
