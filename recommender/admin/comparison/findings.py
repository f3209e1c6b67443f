"""The charts and tables below the leaderboard."""

from typing import Any

from django.utils.translation import gettext as _

from recommender.admin.algorithms import PURPOSE_NAMES
from recommender.admin.charts import Bar, Line, bar_chart, line_chart
from recommender.admin.numbers import number, percent, points
from recommender.models import Comparison, ModelVersion

_MOST_BARS = 10


def of_comparison(comparison: Comparison, rows: list[dict[str, Any]]) -> dict[str, Any]:
    result = comparison.result
    raters = [
        (entry["title"], entry["ratings"]) for entry in result["algorithms"].values() if entry["ratings"]
    ]
    baselines = [(_("Baseline: %s") % name, one) for name, one in (result["rating_baselines"] or {}).items()]
    return {
        "charts": _charts(rows),
        "raters": sorted(raters + baselines, key=lambda pair: pair[1]["rmse"]) if raters else [],
        "staleness": result["staleness"],
        "staleness_chart": result["staleness"] and _staleness(result["staleness"]["thirds"][-1]["arms"]),
    }


def of_models(comparison: Comparison | None) -> dict[str, Any]:
    """From the live model where there is one, and else from the comparison's."""
    compared = comparison.result["algorithms"] if comparison else {}
    notes = {name: entry.get("notes") or {} for name, entry in compared.items()}
    notes |= {version.algorithm: version.notes for version in ModelVersion.objects.live().values()}
    ranker, clickstream = notes.get("auto", {}), notes.get("clickstream", {})
    shares = sorted(ranker.get("importance", {}).items(), key=lambda pair: -pair[1])[:_MOST_BARS]
    return {
        "importance": shares and bar_chart(Bar(_(name), share, percent(share, 0)) for name, share in shares),
        "served": [(PURPOSE_NAMES[purpose], _(words)) for purpose, words in ranker.get("served", {}).items()],
        "classifiers": list(clickstream.get("classifiers", {}).items()),
        "winner": clickstream.get("winner"),
    }


def _charts(rows: list[dict[str, Any]]) -> list[tuple[str, str, str]]:
    """Each a heading, an explanation and the bars."""
    charts = [
        (
            _("How much of the catalogue it shows"),
            _("The share of your products that came up in some list."),
            [Bar(row["title"], row["coverage"], percent(row["coverage"], 0)) for row in rows],
        ),
        (
            _("Time for one list"),
            _("In milliseconds. Less is better."),
            [Bar(row["title"], row["milliseconds"], number(row["milliseconds"], 2)) for row in rows],
        ),
        (
            _("Score with new customers"),
            _("People on their first visits, from what they had just looked at."),
            _part(rows, "new_customers"),
        ),
        (
            _("Score with returning customers"),
            _("People whom the shop already knew."),
            _part(rows, "returning_customers"),
        ),
    ]
    return [(heading, words, bar_chart(bars)) for heading, words, bars in charts if bars]


def _part(rows: list[dict[str, Any]], name: str) -> list[Bar]:
    scores = [(row["title"], part["ndcg"]["mean"]) for row in rows if (part := row["parts"].get(name))]
    return [Bar(title, score, points(score)) for title, score in scores]


def _staleness(arms: dict[str, Any]) -> str:
    counts = sorted(next(iter(arms.values()))["f1"], key=int)
    lines = [Line(name, [arm["f1"][count] for count in counts]) for name, arm in arms.items()]
    return line_chart(_("F1 by length of list"), [_("Top %s") % count for count in counts], lines, points)
