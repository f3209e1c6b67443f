"""Compares algorithms on the latest part of a shop's history. docs/evaluation.md describes the result."""

import logging
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any

from recommender.engine.algorithms.base import (
    Algorithm,
    MissingDataError,
    Progress,
    Rater,
    named,
    part,
    silent,
)
from recommender.engine.data import Dataset
from recommender.engine.evaluation.lists import ListEvaluator
from recommender.engine.evaluation.ratings import RatingEvaluator
from recommender.engine.evaluation.splits import MIN_QUERIES, Split
from recommender.engine.evaluation.staleness import staleness
from recommender.engine.fitting import fit_and_validate
from recommender.engine.terms import DAY, Need, Purpose
from recommender.engine.threads import limit_threads

logger = logging.getLogger("recommender")

_HELD_OUT_SHARE = 0.1
_MAX_QUERIES = 1000


@limit_threads()
def compare_algorithms(
    algorithms: Mapping[str, Algorithm],
    data: Dataset,
    counts: Sequence[int] = (10,),
    progress: Progress = silent,
    data_for: Callable[[Algorithm], Dataset] | None = None,
) -> dict[str, Any]:
    """Trains and measures each algorithm. One that fails is reported, and the others go on.

    `data_for` returns the data with the reviews or traits that an algorithm reads.
    """
    split = Split.latest(data, _HELD_OUT_SHARE)
    if not split.past.has(Need.EVENTS) or len(split.queries(Purpose.FOR_YOU, MIN_QUERIES)) < MIN_QUERIES:
        raise MissingDataError(
            f"There is too little history to compare algorithms: it takes {MIN_QUERIES} customers in the "
            f"latest {_HELD_OUT_SHARE:.0%} of the events."
        )
    progress(0, "Holding out the latest events")
    evaluator = ListEvaluator.of(split.past)
    step = 1 / (len(algorithms) + 1)  # the last step measures staleness
    entries: dict[str, dict[str, Any]] = {}
    for number, (name, algorithm) in enumerate(algorithms.items()):
        report = named(name, part(progress, number * step, (number + 1) * step))
        entries[name] = {"title": algorithm.title, "error": "", "lists": {}, "ratings": None}
        try:
            own_split = Split(data_for(algorithm), split.cut) if data_for else split
            entries[name] |= _train_and_measure(algorithm, own_split, evaluator, counts, report)
        except MissingDataError as error:
            entries[name]["error"] = str(error)
        except Exception as error:
            logger.exception("Could not evaluate %s.", name)
            entries[name]["error"] = f"{type(error).__name__}: {error}"
    progress(1 - step, "Measuring how fast a model goes stale")
    ratings = RatingEvaluator.of(split.past, split.future)
    return {
        "counts": list(counts),
        "held_out": {
            "events": len(split.future),
            "days": round((split.future.time[-1] - split.cut) / DAY, 1),
        },
        "algorithms": entries,
        "rating_baselines": ratings.baselines() if ratings else {},
        "staleness": staleness(data),
    }


def _train_and_measure(
    algorithm: Algorithm, split: Split, evaluator: ListEvaluator, counts: Sequence[int], progress: Progress
) -> dict[str, Any]:
    progress(0, "Learning")
    started = perf_counter()
    model, notes = fit_and_validate(algorithm, split.past, part(progress, 0, 0.7))
    entry: dict[str, Any] = {"train_seconds": round(perf_counter() - started, 2), "notes": notes, "lists": {}}
    progress(0.7, "Measuring")
    for purpose in algorithm.purposes:
        tests = split.queries(purpose, _MAX_QUERIES, max(counts))
        if len(tests) >= MIN_QUERIES:
            entry["lists"][purpose.value] = evaluator.measure(model, tests, counts)
    if isinstance(model.scorer, Rater):
        ratings = RatingEvaluator.of(split.past, split.future)
        if ratings:
            entry["ratings"] = ratings.measure(ratings.predict(model.scorer))
    return entry
