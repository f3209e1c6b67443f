"""A comparison as lines of text."""

from collections.abc import Iterator, Sequence
from typing import Any

from recommender.engine.terms import Purpose
from recommender.models import Comparison

_LISTS = {"NDCG": "ndcg", "precision": "precision", "recall": "recall", "F1": "f1"}
_VARIETY = {
    "coverage": "coverage",
    "novelty": "novelty",
    "diversity": "diversity",
    "filled": "fallback_share",
}
_PARTS = ("new_customers", "returning_customers", "repeat_products", "new_products")
_RATINGS = {
    "MAE": "mae",
    "RMSE": "rmse",
    "log loss": "log_loss",
    "precision": "precision",
    "recall": "recall",
}
_RATINGS |= {"F": "f", "coverage": "coverage"}


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    result = comparison.result
    held_out = result["held_out"]
    yield f"Held out the last {held_out['events']:,} events ({held_out['days']:g} days). ± is a 95% interval."
    for purpose in Purpose:
        for count in comparison.counts:
            if rows := comparison.leaderboard(purpose, count):
                yield from _lists(f"{purpose}, top {count}", rows)
    yield from _ratings(result)
    if staleness := result["staleness"]:
        yield from _staleness(staleness)
    yield from (f"\n{name}: {one['error']}" for name, one in result["algorithms"].items() if one["error"])


def _lists(title: str, rows: list[dict[str, Any]]) -> Iterator[str]:
    columns = _LISTS | _VARIETY
    yield from _table(
        [f"{title} ({rows[0]['cases']} cases)", *columns, "train s", "ms a list"],
        [
            [
                row["name"],
                *map(row.get, columns.values()),
                f"{row['train_seconds']:.1f}",
                f"{row['milliseconds']:.2f}",
            ]
            for row in rows
        ],
    )
    parts = [part for part in _PARTS if part in rows[0]["parts"]]
    yield from _table(
        ["NDCG for", *(f"{part.replace('_', ' ')} ({rows[0]['parts'][part]['cases']})" for part in parts)],
        [[row["name"], *(row["parts"][part]["ndcg"] for part in parts)] for row in rows],
    )


def _ratings(result: dict[str, Any]) -> Iterator[str]:
    rated = {name: entry["ratings"] for name, entry in result["algorithms"].items() if entry["ratings"]}
    rated |= {f"({name})": figures for name, figures in result["rating_baselines"].items()}
    rows = sorted(rated.items(), key=lambda row: row[1]["rmse"])
    if rows:
        yield from _table(
            ["ratings", *_RATINGS], [[name, *map(one.get, _RATINGS.values())] for name, one in rows]
        )


def _staleness(staleness: dict[str, Any]) -> Iterator[str]:
    rows = [
        [f"{number}/3 {name}", *arm["f1"].values(), f"{arm['milliseconds']:.2f}"]
        for number, third in enumerate(staleness["thirds"], 1)
        for name, arm in third["arms"].items()
    ]
    counts = staleness["thirds"][0]["arms"]["stale Bayes"]["f1"]
    yield from _table(["share of history", *(f"F1@{count}" for count in counts), "ms a list"], rows)
    yield f"\n{staleness['advice']}"


def _table(head: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    lines = [head, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    yield ""
    for first, *others in lines:
        yield "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return f"{value['mean']:.3f} ±{max(value['high'] - value['mean'], value['mean'] - value['low']):.3f}"
    if isinstance(value, str):
        return value
    return "-" if value is None else f"{value:.3f}"
