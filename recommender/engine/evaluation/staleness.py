"""How fast a model goes stale, by replaying the shop's growth in thirds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import MissingDataError
from recommender.engine.algorithms.naive_bayes import NaiveBayes
from recommender.engine.algorithms.nearest_neighbours import NearestNeighbours
from recommender.engine.data import Dataset, Floats
from recommender.engine.evaluation.lists import timed_lists
from recommender.engine.evaluation.metrics import accuracy, standard_error
from recommender.engine.evaluation.splits import MIN_QUERIES, LabelledQuery, Split
from recommender.engine.model import Model
from recommender.engine.terms import DAY, Purpose

COUNTS = (5, 8, 11, 14, 17, 20)

_MAX_QUERIES = 1000
_HELD_OUT_SHARE = 0.3
_ACCEPTABLE_LOSS = 0.01  # of F1
_MAX_RETRAIN_DAYS = 7  # new products need a training too


def staleness(data: Dataset) -> dict[str, Any] | None:
    """Returns the F1 of three arms on the first third, two thirds and all of the history, and advice.

    The arms are nearest neighbours, naive Bayes from the first third, and naive Bayes retrained.
    Returns None if the shop is too small.
    """
    thirds: list[dict[str, Any]] = []
    daily_loss = 0.0
    for history in (Split.latest(data, 1 - 1 / 3).past, Split.latest(data, 1 - 2 / 3).past, data):
        split = Split.latest(history, _HELD_OUT_SHARE)
        tests = split.queries(Purpose.DISCOVER, _MAX_QUERIES, max(COUNTS))
        if len(tests) < MIN_QUERIES:
            return None
        try:
            neighbours = Model.fit(NearestNeighbours(), split.past)
            retrained = Model.fit(NaiveBayes(), split.past)
        except MissingDataError:
            return None
        if not thirds:
            stale, stale_since = retrained, split.cut

        arms, f1 = {}, {}
        models = {"nearest neighbours": neighbours, "stale Bayes": stale, "retrained Bayes": retrained}
        for name, model in models.items():
            f1[name], arms[name] = _measure_arm(model, tests)
        age_days = (split.cut - stale_since) / DAY
        loss = _loss(f1["stale Bayes"], f1["retrained Bayes"])
        if loss:
            daily_loss = max(daily_loss, loss / age_days)
        thirds.append(
            {
                "events": len(history.events),
                "cases": len(tests),
                "age_days": round(age_days, 1),
                "loss": loss,
                "arms": arms,
            }
        )
    days = _retrain_days(daily_loss)
    return {"thirds": thirds, "retrain_days": days, "advice": _advice(thirds, days)}


def _measure_arm(model: Model, tests: Sequence[LabelledQuery]) -> tuple[Floats, dict[str, Any]]:
    """Returns each query's F1, averaged over the list lengths, and the arm's figures."""
    lists, milliseconds = timed_lists(model, tests)
    listed = [products.tolist() for products in lists]
    wanted = [test.wanted.tolist() for test in tests]
    f1 = np.array([accuracy(listed, wanted, count)["f1"] for count in COUNTS])  # (counts, queries)
    by_count = {str(count): round(float(row.mean()), 4) for count, row in zip(COUNTS, f1, strict=True)}
    return f1.mean(0), {"f1": by_count, "milliseconds": round(milliseconds, 3)}


def _loss(stale: Floats, retrained: Floats) -> float:
    """Returns the share of F1 that the stale model lost, or 0 if that is within two standard errors."""
    lost = retrained - stale
    if lost.mean() <= 2 * standard_error(lost):
        return 0.0
    return round(float(lost.mean() / retrained.mean()), 3)


def _retrain_days(daily_loss: float) -> int:
    if not daily_loss:
        return _MAX_RETRAIN_DAYS
    return int(np.clip(_ACCEPTABLE_LOSS / daily_loss, 1, _MAX_RETRAIN_DAYS))


def _advice(thirds: list[dict[str, Any]], days: int) -> str:
    worst = max(thirds, key=lambda third: third["loss"])
    if not worst["loss"]:
        return (
            f"A model {thirds[-1]['age_days']:g} days old was not measurably worse than a fresh one. "
            "Retraining once a week is enough."
        )
    often = "every day" if days == 1 else f"at least every {days} days"
    return (
        f"A model {worst['age_days']:g} days old had lost {worst['loss']:.0%} of a fresh one's hits. "
        f"Retrain {often}."
    )
