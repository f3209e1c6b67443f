"""A comparison as lines of text."""

from collections.abc import Iterator, Sequence
from typing import Any

from recommender.engine.terms import Purpose
from recommender.models import Comparison

# Each table's column headings, with the keys that the result has for them.
_LIST_COLUMNS = {
    "NDCG": "ndcg",
    "precision": "precision",
    "recall": "recall",
    "F1": "f1",
    "coverage": "coverage",
    "novelty": "novelty",
    "diversity": "diversity",
    "filled": "fallback_share",
}
_RATING_COLUMNS = {
    "MAE": "mae",
    "RMSE": "rmse",
    "log loss": "log_loss",
    "precision": "precision",
    "recall": "recall",
    "F": "f",
    "coverage": "coverage",
}
_PARTS = ("new_customers", "returning_customers", "repeat_products", "new_products")


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    result = comparison.result
    held_out = result["held_out"]
    yield f"Held out the last {held_out['events']:,} events ({held_out['days']:g} days). ± is a 95% interval."
    for purpose in Purpose:
        for count in comparison.counts:
            leaderboard = comparison.leaderboard(purpose, count)
            if leaderboard:
                yield from _list_table(f"{purpose}, top {count}", leaderboard)
                yield from _parts_table(leaderboard)
    yield from _rating_table(result)
    if result["staleness"]:
        yield from _staleness_table(result["staleness"])
    for key, config in comparison.configs().items():
        if config.settings:
            yield f"\n{key} is {config}."
        error = result["algorithms"][key]["error"]
        if error:
            yield f"\n{key}: {error}"


def _list_table(title: str, leaderboard: list[dict[str, Any]]) -> Iterator[str]:
    rows = []
    for entry in leaderboard:
        figures = [entry.get(key) for key in _LIST_COLUMNS.values()]
        times = [f"{entry['train_seconds']:.1f}", f"{entry['milliseconds']:.2f}"]
        rows.append([entry["name"], *figures, *times])
    head = [f"{title} ({leaderboard[0]['cases']} cases)", *_LIST_COLUMNS, "train s", "ms a list"]
    return _table(head, rows)


def _parts_table(leaderboard: list[dict[str, Any]]) -> Iterator[str]:
    """Returns the NDCG for each group of customers and of products."""
    measured = leaderboard[0]["parts"]
    parts = [part for part in _PARTS if part in measured]
    head = [f"{part.replace('_', ' ')} ({measured[part]['cases']})" for part in parts]
    rows = []
    for entry in leaderboard:
        scores = [entry["parts"][part]["ndcg"] for part in parts]
        rows.append([entry["name"], *scores])
    return _table(["NDCG for", *head], rows)


def _rating_table(result: dict[str, Any]) -> Iterator[str]:
    errors = {name: entry["ratings"] for name, entry in result["algorithms"].items() if entry["ratings"]}
    for name, figures in result["rating_baselines"].items():
        errors[f"({name})"] = figures
    rows = []
    for name in sorted(errors, key=lambda name: errors[name]["rmse"]):
        figures = [errors[name].get(key) for key in _RATING_COLUMNS.values()]
        rows.append([name, *figures])
    if rows:
        yield from _table(["ratings", *_RATING_COLUMNS], rows)


def _staleness_table(staleness: dict[str, Any]) -> Iterator[str]:
    rows = []
    for number, third in enumerate(staleness["thirds"], 1):
        for name, arm in third["arms"].items():
            rows.append([f"{number}/3 {name}", *arm["f1"].values(), f"{arm['milliseconds']:.2f}"])
    head = [f"F1@{count}" for count in staleness["thirds"][0]["arms"]["stale Bayes"]["f1"]]
    yield from _table(["share of history", *head, "ms a list"], rows)
    yield f"\n{staleness['advice']}"


def _table(head: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    """Yields a blank line and a table, with the first column aligned left and the others right."""
    lines = [head]
    for row in rows:
        lines.append([_cell(value) for value in row])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    yield ""
    for first, *others in lines:
        aligned = [cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True)]
        yield "  ".join([first.ljust(widths[0]), *aligned])


def _cell(value: Any) -> str:
    """Formats text, a number, or an estimate with its interval."""
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        margin = max(value["high"] - value["mean"], value["mean"] - value["low"])
        return f"{value['mean']:.3f} ±{margin:.3f}"
    return f"{value:.3f}"
