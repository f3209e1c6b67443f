"""A test's plan and report as tables, a chart and a file."""

from collections.abc import Iterator, Sequence
from math import ceil, isfinite
from typing import Any

from django.utils.formats import date_format
from django.utils.safestring import SafeString
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext as _

from recommender.admin.charts import Line, line_chart
from recommender.admin.numbers import MISSING, money, number, percent
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.engine.lift import Lift
from recommender.experiments.figures import DAYS_BEFORE, Purchases, Report, Result
from recommender.experiments.lifecycle import is_in_force
from recommender.experiments.verdicts import verdict
from recommender.models import Arm, Experiment, Metric, Placement

_NO_LIFT = ("", "", "")
_PLAN_DAYS = (7, 14, 28, 56)
_CHART_ROOM = 2  # the band is drawn from when it is within so many times its final reach


def arm_rows(experiment: Experiment, arms: Sequence[Arm]) -> list[dict[str, Any]]:
    placements = experiment.placements.all()
    total_share = sum(arm.share for arm in arms)
    rows = []
    for arm in arms:
        algorithms = {str(config) for config in arm.configs(placements)} - {str(arm)}
        share = None if experiment.is_interleaved else arm.share / total_share
        rows.append({"arm": arm, "share": share, "algorithms": sorted(algorithms)})
    return rows


def roll_out_of(experiment: Experiment) -> dict[str, Any] | None:
    """Returns the arm that was rolled out, if any, with the placements that have been changed since."""
    for arm in experiment.arms.all():
        if arm.rolled_out:
            placements = experiment.placements.all()
            return {"arm": arm, "changed": [one for one in placements if not is_in_force(arm, one)]}
    return None


def roll_out_changes(arm: Arm) -> list[tuple[Placement, str, str]]:
    """Returns each of the test's placements with what it is set to now, and what the arm would give it."""
    changes = []
    for placement in arm.experiment.placements.all():
        now = _setting(placement, placement.config) if placement.enabled else _("Off")
        then = _setting(placement, arm.config_for(placement)) if arm.has_widget else _("Off")
        changes.append((placement, now, then))
    return changes


def _setting(placement: Placement, config: AlgorithmConfig) -> str:
    return str(config) if placement.is_learnt else _("On")


def plan_context(experiment: Experiment) -> dict[str, Any]:
    """Returns how long a draft would have to run. It is empty if the shop has too little history to tell."""
    from recommender.experiments.planner import plan

    found = plan(experiment)
    if found is None:
        return {}
    target = experiment.target / 100
    return {
        "plan": found,
        "days_needed": ceil(min(found.days_for(target), 1e9)),
        "visitors_needed": float(f"{min(found.visitors_for(target), 1e12):.2g}"),
        "horizons": [(days, found.daily_visitors * days, found.lift_after(days)) for days in _PLAN_DAYS],
    }


def report_context(experiment: Experiment, arms: Sequence[Arm], report: Report) -> dict[str, Any]:
    has_lifts = not report.is_mismatched
    figures = zip(arm_rows(experiment, arms), report.visitors, report.main.values, strict=True)
    return {
        "report": report,
        "verdict": verdict(experiment, arms, report),
        "visitors": sum(report.visitors),
        "rows": [row | {"visitors": count, "votes": votes} for row, count, votes in figures],
        "chart": has_lifts and _chart(arms, report),
        "results": [_result_row(result, has_lifts) for result in report.results],
        "purchases": list(zip(arms, zip(report.before, report.during, strict=True), strict=True)),
        "days_before": DAYS_BEFORE,
    }


def _result_row(result: Result, has_lifts: bool) -> dict[str, Any]:
    cells = []
    for value, lift in zip(result.values, result.lifts, strict=True):
        cell = {"value": _shown(result, value)}
        if lift and has_lifts:
            cell |= _lift_cell(lift)
        cells.append(cell)
    return {"label": Metric(result.metric).label, "note": _note(result), "cells": cells}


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
    if result.metric == Metric.ITEMS:
        return number(value, 3 if value < 10 else 0)
    return money(value, result.currency)


def _lift_cell(lift: Lift) -> dict[str, str]:
    if lift.is_informative:
        span = _("%(low)s to %(high)s") % {"low": _signed(max(lift.low, -1)), "high": _signed(lift.high)}
    elif lift.low > 0:
        span = _("at least %(low)s") % {"low": _signed(lift.low)}
    else:
        return {"span": _("too little data")}
    tone = "plain"
    if lift.low > 0:
        tone = "good"
    elif lift.high < 0:
        tone = "bad"
    return {"lift": _signed(lift.lift), "span": span, "tone": tone}


def _signed(share: float, places: int = 1) -> str:
    if not isfinite(share):
        return ""
    if share == 0:
        return percent(0, places)
    return ("+" if share > 0 else "−") + percent(abs(share), places)


def _reach(lift: Lift) -> float:
    """Returns how far an interval reaches from zero."""
    return max(-lift.low, lift.high)


def _chart(arms: Sequence[Arm], report: Report) -> SafeString | None:
    """Returns the chart of lifts, or None while no arm's interval is narrow enough to mean anything.

    The first looks are left out, since their bands are so wide that they would flatten the rest.
    """
    final_lifts = [history[-1] for history in report.history if history[-1].is_informative]
    limit = _CHART_ROOM * max(map(_reach, final_lifts), default=0)
    if not limit:
        return None
    lines = []
    for arm, history in zip(arms[1:], report.history, strict=True):
        points: list[tuple[float | None, ...]] = []
        for lift in history:
            if lift.is_informative and _reach(lift) <= limit:
                points.append((lift.lift, max(lift.low, -1), lift.high))
            else:
                points.append((None, None, None))
        middle, low, high = zip(*points, strict=True)
        lines.append(Line(str(arm), middle, (low, high)))
    style = "j M" if report.days >= 3 else "D H:i"
    labels = [date_format(template_localtime(look), style) for look in report.looks]
    return line_chart(_("Lift over time"), labels, lines, _signed, lambda share: _signed(share, 0))


def csv_rows(arms: Sequence[Arm], report: Report) -> Iterator[Sequence[object]]:
    """Yields one figure a row. Lifts are fractions, and a bound that is not known yet is empty."""
    yield "section", "time", "metric", "currency", "arm", "value", "lift", "low", "high"
    end = report.looks[-1].isoformat()
    yield "checks", end, "sample-ratio-mismatch", "", "", int(report.is_mismatched), *_NO_LIFT
    yield "checks", end, "met-two-arms", "", "", report.crossed, *_NO_LIFT
    yield "checks", end, "met-fallback", "", "", report.met_fallback, *_NO_LIFT
    for arm, visitors in zip(arms, report.visitors, strict=True):
        yield "results", end, "visitors", "", str(arm), visitors, *_NO_LIFT
    for result in report.results:
        for arm, value, lift in zip(arms, result.values, result.lifts, strict=True):
            yield "results", end, result.metric, result.currency, str(arm), value, *_csv_lift(report, lift)
    yield from _csv_purchases(arms, report)
    main = report.main
    for arm, history in zip(arms[1:], report.history, strict=True):
        for look, lift in zip(report.looks, history, strict=True):
            cells = _csv_lift(report, lift)
            yield "history", look.isoformat(), main.metric, main.currency, str(arm), "", *cells


def _csv_purchases(arms: Sequence[Arm], report: Report) -> Iterator[Sequence[object]]:
    for section, totals in (("before", report.before), ("during", report.during)):
        for arm, purchases in zip(arms, totals, strict=True):
            for name, value in zip(Purchases._fields, purchases, strict=True):
                currency = report.currency if name == "revenue" else ""
                yield section, "", name, currency, str(arm), value, *_NO_LIFT


def _csv_lift(report: Report, lift: Lift | None) -> Sequence[object]:
    if lift is None or report.is_mismatched:
        return _NO_LIFT
    return [value if isfinite(value) else "" for value in lift]
