"""The overview's headline figures, each against the period before."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from django.utils.formats import date_format
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from recommender.admin.charts import Format, Line, line_chart
from recommender.admin.numbers import MISSING, compact, money, number, percent
from recommender.catalog import get_catalog
from recommender.reports.figures import Figures, Overview


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    read: Callable[[Figures], float | None]
    now: Overview
    before: Overview
    show: Format = number
    axis: Format = compact

    @property
    def value(self) -> str:
        value = self.read(self.now.total)
        return MISSING if value is None else self.show(value)

    @property
    def change(self) -> float | None:
        """The change as a share of the earlier figure, if there was one."""
        now = self.read(self.now.total)
        before = self.read(self.before.total)
        if now is None or not before:
            return None
        return round(now / before - 1, 3)

    @property
    def change_size(self) -> str:
        return percent(abs(self.change or 0))

    def chart(self) -> SafeString:
        now = [self.read(day) for day in self.now.by_day.values()]
        before = [self.read(day) for day in self.before.by_day.values()]
        lines = [Line(_("This period"), now, band=([0] * len(now), now))]
        if any(before):
            lines.append(Line(_("The period before"), before, muted=True))
        labels = [date_format(day, "j M") for day in self.now.by_day]
        return line_chart(self.label, labels, lines, self.show, self.axis)


def measures(now: Overview, before: Overview) -> list[Measure]:
    """Returns the overview's tiles. Each currency has its own revenue, with the shop's currency first."""
    measure = partial(Measure, now=now, before=before)
    own = get_catalog().currency.upper()
    currencies = {*now.total.revenue, *before.total.revenue} or {own}
    revenues = []
    for currency in sorted(currencies, key=lambda currency: (currency != own, currency)):
        read = partial(_revenue, currency)
        show = partial(money, currency=currency)
        revenues.append(measure(f"revenue{currency}", _("Attributed revenue"), read, show=show))
    return [
        *revenues,
        measure("orders", _("Orders"), attrgetter("orders")),
        measure("carts", _("Added to cart"), attrgetter("carts")),
        measure("clicks", _("Clicks"), attrgetter("clicks")),
        measure("rate", _("Click rate"), attrgetter("click_rate"), show=percent, axis=_short_percent),
        measure("impressions", _("Impressions"), attrgetter("impressions")),
    ]


def _revenue(currency: str, figures: Figures) -> float:
    return float(figures.revenue.get(currency, 0))


def _short_percent(share: float) -> str:
    return f"{compact(share * 100)}%"
