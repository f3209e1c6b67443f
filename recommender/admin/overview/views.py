from collections.abc import Iterator
from itertools import chain
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from recommender.admin.algorithms import title_of
from recommender.admin.base import Section
from recommender.admin.charts import Bar, bar_chart
from recommender.admin.downloads import csv_response
from recommender.admin.fields import date_input
from recommender.admin.numbers import percent
from recommender.admin.overview import fees
from recommender.admin.overview.health import Health
from recommender.admin.overview.measures import measures
from recommender.models import Fallback, Placement, Preferences
from recommender.reports import totals
from recommender.reports.days import DEFAULT_DAYS, EARLIEST, MAX_DAYS, Period, today
from recommender.reports.figures import read_details, read_overview

_SPANS = {7: _("7 days"), 30: _("30 days"), 90: _("90 days"), 365: _("12 months")}
_BACKGROUND_SECONDS = 1


class PeriodForm(forms.Form):
    """The last so many days, or two dates."""

    days = forms.IntegerField(required=False, min_value=1, max_value=MAX_DAYS)
    start = forms.DateField(label=_("From"), required=False, widget=date_input())
    end = forms.DateField(label=_("To"), required=False, widget=date_input())

    def clean(self) -> None:
        start = self.cleaned_data.get("start")
        end = self.cleaned_data.get("end")
        if (start or end) and not (start and end and EARLIEST <= start <= end):
            raise forms.ValidationError(_("Give a first day, and a last day that is not before it."))
        if start and end and len(Period(start, end)) > MAX_DAYS:
            raise forms.ValidationError(_("Choose a period of up to two years."))

    def period(self) -> Period:
        chosen = self.cleaned_data if self.is_valid() else {}
        if chosen.get("start"):
            return Period(chosen["start"], chosen["end"])
        return Period.last(chosen.get("days") or DEFAULT_DAYS)


def overview(section: Section, request: HttpRequest) -> HttpResponse:
    form = PeriodForm(request.GET)
    period = form.period()
    if "X-Refresh" in request.headers:  # the page is open, and nobody waits for this answer
        totals.catch_up(_BACKGROUND_SECONDS)
    now = totals.overview(period.start, period.end)
    before = read_overview(period.previous)
    tiles = measures(now, before)
    headings = {placement.slug: str(placement) for placement in Placement.objects.all()}
    return section.render(
        request,
        "overview.html",
        _("Overview"),
        now=now,
        has_history=bool(before.by_placement),
        has_today=today() in now.by_day,
        errors=list(chain.from_iterable(form.errors.values())),
        dates=PeriodForm(initial={"start": period.start, "end": period.end}),
        spans=[(days, label, period == Period.last(days)) for days, label in _SPANS.items()],
        tiles=tiles,
        charted=next((tile for tile in tiles if tile.key == request.GET.get("chart")), tiles[0]),
        placements=[(headings.get(slug, slug), one) for slug, one in now.by_placement.items()],
        algorithms=[(title_of(name), one) for name, one in now.by_algorithm.items()],
        window=Preferences.load().attribution_days,
        health=Health(),
    )


def download(section: Section, request: HttpRequest) -> HttpResponse:
    period = PeriodForm(request.GET).period()
    totals.roll_up()  # a file cannot say that it is still counting
    return csv_response(f"recommendations-{period.start}-{period.end}.csv", _rows(period))


def health(section: Section, request: HttpRequest) -> HttpResponse:
    totals.catch_up()
    health = Health()
    total = sum(health.lists.values())
    causes = [
        Bar(_cause(cause), count, percent(count / total), muted=bool(cause))
        for cause, count in sorted(health.lists.items(), key=lambda pair: -pair[1])
        if count
    ]
    return section.render(
        request,
        "health.html",
        _("Health"),
        health=health,
        fees=fees.fee_rows(),
        causes=causes and bar_chart(causes),
    )


def judge_fee(section: Section, request: HttpRequest, pk: int) -> HttpResponse:
    fees.set_verdict(section, request, pk)
    return section.redirect("health")


def _cause(cause: str) -> Any:
    return _("Fallback: %s") % Fallback(cause).label if cause else _("Chosen by the algorithm alone")


def _rows(period: Period) -> Iterator[list[object]]:
    details = read_details(period)
    currencies = sorted(set(chain.from_iterable(figures.revenue for figures in details.values())))
    counts = ["impressions", "seen", "clicks", "carts", "orders"]
    revenues = [f"revenue {currency}".strip() for currency in currencies]
    yield ["day", "placement", "algorithm", *counts, "click rate", *revenues]
    for group, figures in details.items():
        rate = "" if figures.click_rate is None else round(figures.click_rate, 4)
        amounts = [figures.revenue.get(currency, 0) for currency in currencies]
        yield [*group, *(getattr(figures, name) for name in counts), rate, *amounts]
