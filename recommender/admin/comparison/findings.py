"""The charts and tables below the leaderboard."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommender.admin.algorithms import PURPOSE_NAMES
from recommender.admin.charts import Bar, bar_chart
from recommender.admin.numbers import number, percent, points
from recommender.models import Comparison, ModelVersion

_MOST_BARS = 10


def of_comparison(comparison: Comparison, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the charts of a leaderboard's rows, the errors of rating predictions, and staleness."""
    context: dict[str, Any] = {"charts": _charts(rows), "raters": _raters(comparison)}
    if comparison.result["staleness"]:
        context["staleness"] = _staleness(comparison.result["staleness"])
    return context


def of_models(comparison: Comparison | None) -> dict[str, Any]:
    """Returns what `auto` and `clickstream` say of themselves: the live models, or else the compared ones."""
    notes = {}
    if comparison:
        for key, entry in comparison.result["algorithms"].items():
            notes[key] = entry.get("notes") or {}
    for version in ModelVersion.objects.live().values():
        notes[version.algorithm] = version.notes
    auto = notes.get("auto", {})
    clickstream = notes.get("clickstream", {})
    shares = sorted(auto.get("importance", {}).items(), key=lambda pair: -pair[1])[:_MOST_BARS]
    bars = [Bar(_(name), share, percent(share, 0)) for name, share in shares]
    return {
        "importance": bars and bar_chart(bars),
        "served": [(PURPOSE_NAMES[purpose], _(words)) for purpose, words in auto.get("served", {}).items()],
        "classifiers": list(clickstream.get("classifiers", {}).items()),
        "winner": clickstream.get("winner"),
    }


def _raters(comparison: Comparison) -> list[tuple[str, dict[str, Any]]]:
    """Returns the title and the errors of each algorithm that predicts ratings, with the baselines."""
    raters = []
    for key, config in comparison.configs().items():
        errors = comparison.result["algorithms"][key]["ratings"]
        if errors:
            raters.append((str(config), errors))
    if not raters:
        return []
    for name, errors in (comparison.result["rating_baselines"] or {}).items():
        raters.append((_("Baseline: %s") % name, errors))
    return sorted(raters, key=lambda rater: rater[1]["rmse"])


def _charts(rows: list[dict[str, Any]]) -> list[tuple[str, str, str]]:
    """Returns the heading, the explanation and the SVG of each chart that has bars."""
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
    """Returns a bar for each algorithm's score with one group of customers."""
    bars = []
    for row in rows:
        if name in row["parts"]:
            score = row["parts"][name]["ndcg"]["mean"]
            bars.append(Bar(row["title"], score, points(score)))
    return bars


def _staleness(staleness: dict[str, Any]) -> dict[str, Any]:
    """Returns advice on how often to train and, if an old model did worse, a chart of by how much."""
    days = staleness["retrain_days"]
    advice = ngettext("Train every day.", "Train at least every %(days)d days.", days) % {"days": days}
    worst = max(staleness["thirds"], key=lambda third: third["loss"])
    if not worst["loss"]:
        age = number(staleness["thirds"][-1]["age_days"])
        return {"advice": f"{_('A model that was %s days old did as well as a fresh one.') % age} {advice}"}
    kept = 1 - worst["loss"]
    bars = [
        Bar(_("A fresh model"), 1, percent(1, 0)),
        Bar(_("A model %s days old") % number(worst["age_days"]), kept, percent(kept, 0), muted=True),
    ]
    finding = _("An old model foresees fewer of your customers’ choices than a fresh one.")
    return {"advice": f"{finding} {advice}", "chart": bar_chart(bars)}
