"""Fits a model for publishing, and checks whether it may replace the live one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Algorithm, MissingDataError, Progress, Windowed, part, silent
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Floats
from recommender.engine.evaluation.metrics import accuracy, standard_error, summary
from recommender.engine.evaluation.splits import MIN_QUERIES, LabelledQuery, Split
from recommender.engine.items.index import ItemIndex, has_repeats
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Need, Purpose
from recommender.engine.threads import limit_threads

_HELD_OUT_SHARE = 0.1  # of the events
_MAX_QUERIES = 500  # for each purpose
_LIST_LENGTH = 10
_WINDOW_SHARES = (1 / 3, 1 / 9, 1 / 27)  # of the events; together they cost half a fit
_MIN_WINDOW_EVENTS = 1000
_MIN_HISTORY_SHARE = 0.2  # of the live model's events; validation on what is left cannot reveal a loss
_CHECKED_PURPOSES = (Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS)

ValidationSet = dict[Purpose, list[LabelledQuery]]
NDCGs = dict[Purpose, Floats]  # of each validation query


@limit_threads()
def fit_and_validate(
    algorithm: Algorithm, data: Dataset, progress: Progress = silent, items: ItemIndex | None = None
) -> tuple[Model, dict[str, Any]]:
    """Returns a model fitted on all the data, and its notes. `items` is as for `Model.fit`.

    `notes["validation"]` has, by purpose, the NDCG@10 of a fit that did not see the latest events, its
    standard error and the number of queries. It is empty for a shop too small to tell.
    `notes["window_days"]` is the window that a windowed algorithm used, with 0 for all history.
    """
    algorithm.check(data)
    items = items or ItemIndex.of(data)
    ndcgs = None
    if isinstance(algorithm, Windowed):
        algorithm, ndcgs = _validate(algorithm, data, items, part(progress, 0, 0.6))
        progress = part(progress, 0.6, 1)
    model = Model.fit(algorithm, data, progress, items)

    notes = dict(model.scorer.notes())
    if isinstance(algorithm, Windowed):
        notes["window_days"] = algorithm.window_days
    if "validation" not in notes:  # an algorithm may validate itself, as `auto` does
        if ndcgs is None:
            _, ndcgs = _validate(algorithm, data, items, silent)
        notes["validation"] = {purpose.value: summary(values) for purpose, values in ndcgs.items()}
    return model, notes


@limit_threads()
def rejection_reason(candidate: Model, live: Model, data: Dataset, removed_count: int = 0) -> str | None:
    """Returns why the candidate should not replace the live model, or None if it may.

    Both models may have been trained on the test events. How well a healthy model recalls those varies
    several times over with its window, so a candidate that beats the best sellers is never rejected.
    `removed_count` events were deleted on purpose since the live model was trained, and are not lost.
    """
    event_count = candidate.items.event_count
    live_count = live.items.event_count
    if event_count < (live_count - removed_count) * _MIN_HISTORY_SHARE:
        return (
            f"It learnt from {event_count:,} events, and the live model from {live_count:,}. "
            "Has history been lost?"
        )
    split = Split.latest(data, _HELD_OUT_SHARE)
    for tests in _validation_set(split, _CHECKED_PURPOSES).values():
        new = _ndcg_by_key(candidate, tests, data)
        old = _ndcg_by_key(live, tests, data)
        is_much_worse = new.mean() < old.mean() / 2 and _beats(old, new, standard_errors=3)
        if is_much_worse and not _beats_best_sellers(new, split, tests):
            return (
                "Its lists are much worse than the live model's. They foresaw the choices of the same "
                f"{len(tests)} recent customers only {new.mean() / old.mean():.0%} as well."
            )
    return None


def _validate(
    algorithm: Algorithm, data: Dataset, items: ItemIndex, progress: Progress
) -> tuple[Algorithm, NDCGs]:
    """Returns the algorithm, with its best window if that is left open, and its NDCG on the latest events."""
    split = Split.latest(data, _HELD_OUT_SHARE)
    validation_set = _validation_set(split, algorithm.purposes)
    if not validation_set:
        return algorithm, {}
    progress(0.0, "Validating on the latest events")
    try:
        algorithm.check(split.past)
        scorer = algorithm.fit(split.past)
    except MissingDataError:
        return algorithm, {}
    # `Model.rank` reads only `repeats` from the index, so the past needs none of its own.
    model = Model(replace(items, repeats=has_repeats(split.past)), scorer)
    best, best_ndcgs = algorithm, _evaluate(model, validation_set)
    if not isinstance(algorithm, Windowed) or algorithm.window_days:
        return best, best_ndcgs

    for step, days in enumerate(_windows_to_try(split.past)):
        progress(0.6 + step / 8, f"Trying the last {days:g} days")
        shorter = replace(algorithm, window_days=days)
        try:
            shorter.check(shorter.window(data))  # the final fit must be possible too
            scorer = shorter.fit(split.past)
        except MissingDataError:
            break
        ndcgs = _evaluate(replace(model, scorer=scorer), validation_set)
        if not _prefers_shorter(ndcgs, best_ndcgs):
            break
        best, best_ndcgs = shorter, ndcgs
    return best, best_ndcgs


def _windows_to_try(data: Dataset) -> list[float]:
    """Returns windows in whole days, longest first, each shorter than the history."""
    times = data.events.time
    windows = set()
    for share in _WINDOW_SHARES:
        event_count = int(len(times) * share)
        if event_count < _MIN_WINDOW_EVENTS:
            continue
        days = float(np.ceil((times[-1] - times[-event_count]) / DAY))
        if 0 < days * DAY < times[-1] - times[0]:
            windows.add(days)
    return sorted(windows, reverse=True)


def _prefers_shorter(shorter: NDCGs, longer: NDCGs) -> bool:
    """Returns whether the shorter window changes some list, and loses under half a standard error."""
    relative_gains = []
    for purpose in longer:
        # Relative gains, so that a purpose with a high NDCG does not outweigh the others.
        scale = shorter[purpose].mean() + longer[purpose].mean() or 1.0
        relative_gains.append((shorter[purpose] - longer[purpose]) / scale)
    gains = np.concatenate(relative_gains)
    return bool(gains.mean() > -standard_error(gains) / 2 and gains.any())


def _validation_set(split: Split, purposes: Sequence[Purpose]) -> ValidationSet:
    """Returns the test queries of each purpose that has enough of them."""
    validation_set = {}
    for purpose in purposes:
        tests = split.queries(purpose, _MAX_QUERIES, _LIST_LENGTH)
        if len(tests) >= MIN_QUERIES:
            validation_set[purpose] = tests
    return validation_set


def _evaluate(model: Model, validation_set: ValidationSet) -> NDCGs:
    ndcgs = {}
    for purpose, tests in validation_set.items():
        ranked = model.rank([test.query for test in tests])
        ndcgs[purpose] = _ndcg([scores.product for scores in ranked], tests)
    return ndcgs


def _ndcg_by_key(model: Model, tests: Sequence[LabelledQuery], data: Dataset) -> Floats:
    """Returns each query's NDCG, asking in product keys: the model's positions may differ from the data's."""
    positions = {product.key: position for position, product in enumerate(data.products)}
    lists = []
    for answer in model.suggest([_query_for(model, test.query, data) for test in tests]):
        lists.append([positions.get(suggestion.key) for suggestion in answer])
    return _ndcg(lists, tests)


def _query_for(model: Model, query: Query, data: Dataset) -> Query:
    """Translates a query from the data's positions to the model's."""
    products, slot = np.unique(query.history.product, return_inverse=True)
    history_keys = [data.products[product].key for product in products]
    context = [data.products[product].key for product in query.context]
    history = replace(query.history, product=slot)
    return model.query(query.purpose, query.now, history, history_keys, context, traits=query.traits)


def _beats_best_sellers(ndcg: Floats, split: Split, tests: Sequence[LabelledQuery]) -> bool:
    if not split.past.has(Need.EVENTS):
        return False
    best_sellers = Model.fit(Trending(), split.past)
    return _beats(ndcg, _ndcg_by_key(best_sellers, tests, split.data), standard_errors=1)


def _beats(first: Floats, second: Floats, standard_errors: float) -> bool:
    """Returns whether the mean of the paired differences exceeds so many standard errors."""
    differences = first - second
    return bool(differences.mean() > standard_errors * standard_error(differences))


def _ndcg(lists: Sequence[Any], tests: Sequence[LabelledQuery]) -> Floats:
    return accuracy(lists, [test.wanted.tolist() for test in tests], _LIST_LENGTH)["ndcg"]
