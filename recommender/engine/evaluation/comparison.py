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
from recommender.engine.evaluation.lists import Judge
from recommender.engine.evaluation.ratings import RatingTest
from recommender.engine.evaluation.splits import FEWEST_CASES, Split
from recommender.engine.evaluation.staleness import staleness
from recommender.engine.fitting import fit_and_validate
from recommender.engine.terms import DAY, Need, Purpose
from recommender.engine.threads import limit_threads

logger = logging.getLogger("recommender")

_HELD_OUT = 0.1
_CASES = 1000


@limit_threads()
def compare_algorithms(
    algorithms: Mapping[str, Algorithm],
    data: Dataset,
    counts: Sequence[int] = (10,),
    progress: Progress = silent,
    data_for: Callable[[Algorithm], Dataset] | None = None,
) -> dict[str, Any]:
    """`data_for` adds the reviews or traits that an algorithm reads. One that fails stops no other."""
    split = Split.latest(data, _HELD_OUT)
    if not split.past.has(Need.EVENTS) or len(split.cases(Purpose.FOR_YOU, FEWEST_CASES)) < FEWEST_CASES:
        raise MissingDataError(
            f"There is too little history to compare algorithms: it takes {FEWEST_CASES} customers in the "
            f"latest {_HELD_OUT:.0%} of the events."
        )
    progress(0, "Holding out the latest events")
    judge, width = Judge.of(split.past), 1 / (len(algorithms) + 1)
    entries: dict[str, dict[str, Any]] = {}
    for number, (name, algorithm) in enumerate(algorithms.items()):
        report = named(name, part(progress, number * width, (number + 1) * width))
        entries[name] = {"title": algorithm.title, "error": "", "lists": {}, "ratings": None}
        try:
            own = Split(data_for(algorithm), split.cut) if data_for else split
            entries[name] |= _assess(algorithm, own, judge, counts, report)
        except MissingDataError as error:
            entries[name]["error"] = str(error)
        except Exception as error:
            logger.exception("Could not evaluate %s.", name)
            entries[name]["error"] = f"{type(error).__name__}: {error}"
    progress(1 - width, "Measuring how fast a model goes stale")
    ratings = RatingTest.of(split.past, split.future)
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


def _assess(
    algorithm: Algorithm, split: Split, judge: Judge, counts: Sequence[int], progress: Progress
) -> dict[str, Any]:
    progress(0, "Learning")
    started = perf_counter()
    model, notes = fit_and_validate(algorithm, split.past, part(progress, 0, 0.7))
    entry: dict[str, Any] = {"train_seconds": round(perf_counter() - started, 2), "notes": notes, "lists": {}}
    progress(0.7, "Measuring")
    for purpose in algorithm.purposes:
        if len(cases := split.cases(purpose, _CASES, max(counts))) >= FEWEST_CASES:
            entry["lists"][purpose.value] = judge.measure(model, cases, counts)
    if isinstance(model.scorer, Rater) and (ratings := RatingTest.of(split.past, split.future)):
        entry["ratings"] = ratings.measure(ratings.predict(model.scorer))
    return entry
