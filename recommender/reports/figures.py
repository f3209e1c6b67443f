"""Reads the totals of a period."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Sum

from recommender.models import SalesTotal, TrafficTotal
from recommender.reports.days import Period


@dataclass
class Figures:
    impressions: int = 0  # lists served
    seen: int = 0  # lists that came on screen
    clicks: int = 0
    carts: int = 0
    orders: int = 0
    revenue: dict[str, Decimal] = field(default_factory=dict)  # by currency, less refunds

    @property
    def click_rate(self) -> float | None:
        """Clicks per list."""
        return self.clicks / self.impressions if self.impressions else None

    @property
    def seen_rate(self) -> float | None:
        return self.seen / self.impressions if self.impressions else None

    def add(self, sums: dict[str, Any]) -> None:
        for name in ("impressions", "seen", "clicks", "carts", "orders"):
            setattr(self, name, getattr(self, name) + int(sums.get(name, 0)))
        if sums.get("revenue"):
            currency = sums["currency"]
            self.revenue[currency] = self.revenue.get(currency, 0) + round(sums["revenue"], 4)


@dataclass
class Overview:
    period: Period
    total: Figures
    by_day: dict[date, Figures]  # every day of the period, in order
    by_placement: dict[str, Figures]
    by_algorithm: dict[str, Figures]  # "" stands for lists that no model made
    is_complete: bool = True  # False while raw rows wait to be counted


def read_overview(period: Period) -> Overview:
    total = Figures()
    by_day = {day: Figures() for day in period.days}
    for sums in _sums(period, "day"):
        total.add(sums)
        by_day[sums["day"]].add(sums)
    by_placement: dict[str, Figures] = defaultdict(Figures)
    by_algorithm: dict[str, Figures] = defaultdict(Figures)
    for sums in _sums(period, "placement", "algorithm"):
        by_placement[sums["placement"]].add(sums)
        by_algorithm[sums["algorithm"]].add(sums)
    return Overview(period, total, by_day, _best_first(by_placement), _best_first(by_algorithm))


def read_details(period: Period) -> dict[tuple[date, str, str], Figures]:
    """Returns the figures by day, placement and algorithm."""
    details: dict[tuple[date, str, str], Figures] = defaultdict(Figures)
    for sums in _sums(period, "day", "placement", "algorithm"):
        details[sums["day"], sums["placement"], sums["algorithm"]].add(sums)
    return dict(sorted(details.items()))


def lists_by_fallback(period: Period) -> dict[str, int]:
    """Returns how many lists had each cause of a fallback, or "" for none."""
    totals = TrafficTotal.objects.filter(day__range=(period.start, period.end))
    return {cause: int(count) for cause, count in totals.values_list("fallback").annotate(Sum("impressions"))}


def _sums(period: Period, *groups: str) -> Iterator[dict[str, Any]]:
    days = (period.start, period.end)
    traffic = TrafficTotal.objects.filter(day__range=days).values(*groups)
    sales = SalesTotal.objects.filter(day__range=days).values(*groups, "currency")
    yield from traffic.annotate(impressions=Sum("impressions"), seen=Sum("seen"), clicks=Sum("clicks"))
    yield from sales.annotate(carts=Sum("carts"), orders=Sum("orders"), revenue=Sum("revenue"))


def _best_first(groups: dict[str, Figures]) -> dict[str, Figures]:
    """Sorts groups by orders and then by impressions, the most first."""
    names = sorted(groups, key=lambda name: (-groups[name].orders, -groups[name].impressions, name))
    return {name: groups[name] for name in names}
