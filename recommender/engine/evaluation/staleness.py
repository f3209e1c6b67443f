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
from recommender.engine.evaluation.splits import FEWEST_CASES, Case, Split
from recommender.engine.model import Model
from recommender.engine.terms import DAY, Purpose

COUNTS = (5, 8, 11, 14, 17, 20)

_CASES = 1000
_HELD_OUT = 0.3
_BEARABLE_LOSS = 0.01
_LONGEST_WAIT = 7  # days; new products need a training too


def staleness(data: Dataset) -> dict[str, Any] | None:
    """F1 of three arms on the first third, two thirds and all of history. None for too small a shop."""
    thirds, first, loss_a_day = [], None, 0.0
    for third in (1, 2, 3):
        grown = Split.latest(data, 1 - third / 3).past if third < 3 else data
        split = Split.latest(grown, _HELD_OUT)
        cases = split.cases(Purpose.DISCOVER, _CASES, max(COUNTS))
        if len(cases) < FEWEST_CASES or not (models := _fit(split.past)):
            return None
        memory, fresh = models
        stale, trained = first = first or (fresh, split.cut)
        arms = {"nearest neighbours": memory, "stale Bayes": stale, "retrained Bayes": fresh}
        results = {name: _arm(model, cases) for name, model in arms.items()}
        age = (split.cut - trained) / DAY
        loss = _loss(results["stale Bayes"][0], results["retrained Bayes"][0])
        loss_a_day = max(loss_a_day, loss / age if loss else 0)
        summary = {"events": len(grown.events), "cases": len(cases), "age_days": round(age, 1), "loss": loss}
        thirds.append(summary | {"arms": {name: figures for name, (_, figures) in results.items()}})
    days = int(np.clip(_BEARABLE_LOSS / loss_a_day, 1, _LONGEST_WAIT)) if loss_a_day else _LONGEST_WAIT
    return {"thirds": thirds, "retrain_days": days, "advice": _advice(thirds, days)}


def _fit(past: Dataset) -> tuple[Model, Model] | None:
    try:
        return Model.fit(NearestNeighbours(), past), Model.fit(NaiveBayes(), past)
    except MissingDataError:
        return None


def _arm(model: Model, cases: Sequence[Case]) -> tuple[Floats, dict[str, Any]]:
    """Each case's mean F1 over the counts, and the arm's figures."""
    lists, milliseconds = timed_lists(model, cases)
    listed, wanted = [one.tolist() for one in lists], [case.wanted.tolist() for case in cases]
    f1 = np.array([accuracy(listed, wanted, count)["f1"] for count in COUNTS])
    by_count = {str(count): round(float(row.mean()), 4) for count, row in zip(COUNTS, f1, strict=True)}
    return f1.mean(0), {"f1": by_count, "milliseconds": round(milliseconds, 3)}


def _loss(stale: Floats, fresh: Floats) -> float:
    """The share of F1 that the stale model lost, or 0 if that is within the noise."""
    lost = fresh - stale
    return round(float(lost.mean() / fresh.mean()), 3) if lost.mean() > 2 * standard_error(lost) else 0.0


def _advice(thirds: list[dict[str, Any]], days: int) -> str:
    worst = max(thirds, key=lambda third: third["loss"])
    if not worst["loss"]:
        return (
            f"A model {thirds[-1]['age_days']:g} days old was not measurably worse than a fresh one. "
            "Retraining once a week is enough."
        )
    often = "every day" if days == 1 else f"at least every {days} days"
    return (
        f"A model that was {worst['age_days']:g} days old had lost {worst['loss']:.0%} of a fresh one's F1. "
        f"Retrain {often}."
    )
