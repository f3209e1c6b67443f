"""A test's plan and report as tables, a chart and a file."""

from collections.abc import Iterator, Sequence
from math import ceil, isfinite
from typing import Any

from django.utils.formats import date_format
from django.utils.safestring import SafeString
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext as _

from recommender.admin.algorithms import title_of
from recommender.admin.charts import Line, line_chart
from recommender.admin.numbers import MISSING, money, number, percent
from recommender.engine.lift import Lift
from recommender.experiments.figures import DAYS_BEFORE, Purchases, Report, Result
from recommender.experiments.verdicts import verdict
from recommender.models import Arm, Experiment, Metric

_PLAN_DAYS = (7, 14, 28, 56)
_CHART_ROOM = 2  # the band is drawn from when it is within so many times its final reach


def arm_rows(experiment: Experiment, arms: Sequence[Arm]) -> list[dict[str, Any]]:
    placements, total = experiment.placements.all(), sum(arm.share for arm in arms)
    return [
        {
            "arm": arm,
            "share": None if experiment.is_interleaved else arm.share / total,
            "algorithms": sorted({title_of(config.algorithm) for config in arm.configs(placements)}),
        }
        for arm in arms
    ]


def plan_context(experiment: Experiment) -> dict[str, Any]:
    from recommender.experiments.planner import plan

    if (found := plan(experiment)) is None:
        return {}
    target = experiment.target / 100
    return {
        "plan": found,
        "days_needed": ceil(min(found.days_for(target), 1e9)),
        "visitors_needed": float(f"{min(found.visitors_for(target), 1e12):.2g}"),
        "horizons": [(days, found.daily_visitors * days, found.lift_after(days)) for days in _PLAN_DAYS],
    }


def report_context(experiment: Experiment, arms: Sequence[Arm], report: Report) -> dict[str, Any]:
    judged, has_lifts = verdict(experiment, arms, report), not report.is_mismatched
    figures = zip(arm_rows(experiment, arms), report.visitors, report.main.values, strict=True)
    return {
        "report": report,
        "verdict": judged,
        "visitors": sum(report.visitors),
        "rows": [row | {"visitors": count, "votes": votes} for row, count, votes in figures],
        "chart": has_lifts and _chart(arms, report),
        "results": [_result_row(result, has_lifts) for result in report.results],
        "purchases": list(zip(arms, zip(report.before, report.during, strict=True), strict=True)),
        "days_before": DAYS_BEFORE,
    }


def _result_row(result: Result, has_lifts: bool) -> dict[str, Any]:
    lifts = [lift if has_lifts else None for lift in result.lifts]
    return {
        "label": Metric(result.metric).label,
        "note": _note(result),
        "cells": [
            {"value": _shown(result, value)} | (_lift_cell(lift) if lift else {})
            for value, lift in zip(result.values, lifts, strict=True)
        ],
    }


def _note(result: Result) -> str:
    if result.cap is not None:
        return _("Outliers count as %s") % _shown(result, result.cap)
    notes: dict[str, str] = {
        Metric.CONVERSION: _("Visitors who bought"),
        Metric.CLICKS: _("Visitors who clicked a tested widget"),
    }
    return notes.get(result.metric, "")


def _shown(result: Result, value: float | None) -> str:
    if value is None:
        return MISSING
    if result.metric in (Metric.CONVERSION, Metric.CLICKS):
        return percent(value, 2)
    return (
        number(value, 3 if value < 10 else 0)
        if result.metric == Metric.ITEMS
        else money(value, result.currency)
    )


def _lift_cell(lift: Lift) -> dict[str, str]:
    ends = {"low": _signed(lift.low), "high": _signed(lift.high)}
    if isfinite(lift.high):
        span = _("%(low)s to %(high)s") % ends
    else:
        span = _("at least %(low)s") % ends if lift.low > -1 else _("too little data")
    tone = "good" if lift.low > 0 else "bad" if lift.high < 0 else "plain"
    return {"lift": _signed(lift.lift), "span": span, "tone": tone}


def _signed(share: float, places: int = 1) -> str:
    if not isfinite(share):
        return ""
    return ("+" if share > 0 else "−" if share < 0 else "") + percent(abs(share), places)


def _chart(arms: Sequence[Arm], report: Report) -> SafeString | None:
    """The first looks are left out: their bands are so wide that they would flatten the rest."""
    reaches = [max(-history[-1].low, history[-1].high) for history in report.history]
    if not (limit := _CHART_ROOM * max(filter(isfinite, reaches), default=0)):
        return None
    lines = []
    for arm, history in zip(arms[1:], report.history, strict=True):
        shown = [lift if max(-lift.low, lift.high) <= limit else (None,) * 3 for lift in history]
        middle, low, high = zip(*shown, strict=True)
        lines.append(Line(str(arm), middle, (low, high)))
    style = "j M" if report.days >= 3 else "D H:i"
    labels = [date_format(template_localtime(look), style) for look in report.looks]
    return line_chart(_("Lift over time"), labels, lines, _signed, lambda share: _signed(share, 0))


def csv_rows(arms: Sequence[Arm], report: Report) -> Iterator[Sequence[object]]:
    """One figure a row. Lifts are fractions, and a bound that is not known yet is empty."""
    yield "section", "time", "metric", "currency", "arm", "value", "lift", "low", "high"
    end, blank, main = report.looks[-1].isoformat(), ("", "", ""), report.main

    def bounds(lift: Lift | None) -> Sequence[object]:
        return [one if isfinite(one) else "" for one in lift] if lift and not report.is_mismatched else blank

    yield "checks", end, "sample-ratio-mismatch", "", "", int(report.is_mismatched), *blank
    yield "checks", end, "met-two-arms", "", "", report.crossed, *blank
    yield "checks", end, "met-fallback", "", "", report.met_fallback, *blank
    for arm, visitors in zip(arms, report.visitors, strict=True):
        yield "results", end, "visitors", "", str(arm), visitors, *blank
    for result in report.results:
        for arm, value, lift in zip(arms, result.values, result.lifts, strict=True):
            yield "results", end, result.metric, result.currency, str(arm), value, *bounds(lift)
    for section, totals in (("before", report.before), ("during", report.during)):
        for arm, purchases in zip(arms, totals, strict=True):
            for name, value in zip(Purchases._fields, purchases, strict=True):
                yield section, "", name, report.currency * (name == "revenue"), str(arm), value, *blank
    for arm, history in zip(arms[1:], report.history, strict=True):
        for look, lift in zip(report.looks, history, strict=True):
            yield "history", look.isoformat(), main.metric, main.currency, str(arm), "", *bounds(lift)
