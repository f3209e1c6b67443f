"""Fits a model for publishing, and judges whether it may replace the live one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Algorithm, MissingDataError, Progress, Windowed, part, silent
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Floats
from recommender.engine.evaluation.metrics import accuracy, standard_error, summary
from recommender.engine.evaluation.splits import FEWEST_CASES, Case, Split
from recommender.engine.model import Model, Question
from recommender.engine.terms import DAY, Need, Purpose
from recommender.engine.threads import limit_threads

_HELD_OUT = 0.1  # of the events
_CASES = 500  # for each purpose
_COUNT = 10
_WINDOWS = (1 / 3, 1 / 9, 1 / 27)  # shares of the events; together they cost half a fit
_SMALLEST_WINDOW = 1000  # events
_LEAST_HISTORY = 0.2  # of the live model's events; no hold-out of what is left can show that loss
_GUARDED = (Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS)

Exam = Mapping[Purpose, Sequence[Case]]
Marks = dict[Purpose, Floats]  # the NDCG of each case


@limit_threads()
def fit_and_validate(
    algorithm: Algorithm, data: Dataset, progress: Progress = silent
) -> tuple[Model, dict[str, Any]]:
    """The model of all the data, and its notes.

    `notes["validation"]` has, by purpose, the NDCG@10 of a fit that did not see the latest events, its
    standard error and the number of cases. It is empty for a shop too small to tell.
    `notes["window_days"]` is the window that a windowed algorithm used, with 0 for all history.
    """
    algorithm.check(data)
    marks = None
    if isinstance(algorithm, Windowed):
        algorithm, marks = _validated(algorithm, data, part(progress, 0, 0.6))
        progress = part(progress, 0.6, 1)
    model = Model.fit(algorithm, data, progress)
    notes = dict(model.scorer.notes())
    if isinstance(algorithm, Windowed):
        notes["window_days"] = algorithm.window_days
    if "validation" not in notes:
        marks = _validated(algorithm, data, silent)[1] if marks is None else marks
        notes["validation"] = {purpose.value: summary(ndcg) for purpose, ndcg in marks.items()}
    return model, notes


@limit_threads()
def rejection_reason(candidate: Model, live: Model, data: Dataset) -> str | None:
    """Why the candidate should not replace the live model, or None if it may.

    Both may have seen these events, and how well a healthy model recalls them varies several times over
    with the window or the mix that validation picked. So one that beats the best sellers is never refused.
    """
    learnt, before = candidate.shelf.event_count, live.shelf.event_count
    if learnt < before * _LEAST_HISTORY:
        return f"It learnt from {learnt:,} events, and the live model from {before:,}. Has history been lost?"
    split = Split.latest(data, _HELD_OUT)
    for purpose, cases in _exam(split, _GUARDED).items():
        new, old = _marks_by_key(candidate, cases, data), _marks_by_key(live, cases, data)
        if new.mean() < old.mean() / 2 and _beats(old, new, 3) and not _beats_best_sellers(new, split, cases):
            return (
                f"Its “{purpose}” lists are much worse than the live model's: NDCG {new.mean():.3f} against "
                f"{old.mean():.3f}, on the same {len(cases)} recent customers."
            )
    return None


def _validated(algorithm: Algorithm, data: Dataset, progress: Progress) -> tuple[Algorithm, Marks]:
    """The algorithm with its best window, if it has one to pick, and its marks on the latest events."""
    split = Split.latest(data, _HELD_OUT)
    if not (exam := _exam(split, algorithm.purposes)):
        return algorithm, {}
    progress(0.0, "Validating on the latest events")
    try:
        model = Model.fit(algorithm, split.past)
    except MissingDataError:
        return algorithm, {}
    best, marks = algorithm, _marks(model, exam)
    if isinstance(algorithm, Windowed) and not algorithm.window_days:
        for step, days in enumerate(_windows(split.past)):
            progress(0.6 + step / 8, f"Trying the last {days:g} days")
            shorter = replace(algorithm, window_days=days)
            try:
                shorter.check(shorter.window(data))
                tried = _marks(replace(model, scorer=shorter.fit(split.past)), exam)
            except MissingDataError:
                break
            if not _improves(tried, marks):
                break
            best, marks = shorter, tried
    return best, marks


def _windows(data: Dataset) -> list[float]:
    time = data.events.time
    sizes = [size for share in _WINDOWS if (size := int(len(time) * share)) >= _SMALLEST_WINDOW]
    days = {float(np.ceil((time[-1] - time[-size]) / DAY)) for size in sizes}
    return sorted((one for one in days if 0 < one * DAY < time[-1] - time[0]), reverse=True)


def _improves(tried: Marks, marks: Marks) -> bool:
    """Whether there is a gain when each purpose weighs the same. Within the noise, recency wins."""
    scale = {purpose: tried[purpose].mean() + marks[purpose].mean() or 1.0 for purpose in marks}
    gains = np.concatenate([(tried[purpose] - marks[purpose]) / scale[purpose] for purpose in marks])
    return bool(gains.mean() > -standard_error(gains) / 2 and gains.any())


def _exam(split: Split, purposes: Sequence[Purpose]) -> Exam:
    exam = {purpose: split.cases(purpose, _CASES, _COUNT) for purpose in purposes}
    return {purpose: cases for purpose, cases in exam.items() if len(cases) >= FEWEST_CASES}


def _marks(model: Model, exam: Exam) -> Marks:
    return {
        purpose: _ndcg([scores.product for scores in model.rank([case.query for case in cases])], cases)
        for purpose, cases in exam.items()
    }


def _marks_by_key(model: Model, cases: Sequence[Case], data: Dataset) -> Floats:
    """The same for a model that numbers the products in its own way."""
    position = {product.key: position for position, product in enumerate(data.products)}
    answers = model.answer([_question(case, data) for case in cases])
    return _ndcg([[position.get(suggestion.key) for suggestion in answer] for answer in answers], cases)


def _question(case: Case, data: Dataset) -> Question:
    query = case.query
    products, slot = np.unique(query.history.product, return_inverse=True)
    history_keys, context = ([data.products[one].key for one in some] for some in (products, query.context))
    history = replace(query.history, product=slot)
    return Question(query.purpose, query.now, history, history_keys, context, traits=query.traits)


def _beats_best_sellers(marks: Floats, split: Split, cases: Sequence[Case]) -> bool:
    if not split.past.has(Need.EVENTS):
        return False
    return _beats(marks, _marks_by_key(Model.fit(Trending(), split.past), cases, split.data), 1)


def _beats(first: Floats, second: Floats, errors: float) -> bool:
    """Whether paired marks are higher by so many standard errors."""
    return bool((first - second).mean() > errors * standard_error(first - second))


def _ndcg(lists: Sequence[Any], cases: Sequence[Case]) -> Floats:
    return accuracy(lists, [case.wanted.tolist() for case in cases], _COUNT)["ndcg"]
