"""Goes back to a few recent moments, learns from what followed each, and keeps what validates best."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np

from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.course import Course
from recommender.engine.algorithms.auto.features import by_group
from recommender.engine.algorithms.auto.lessons import Period
from recommender.engine.algorithms.auto.library import Library
from recommender.engine.algorithms.auto.pace import ticks
from recommender.engine.algorithms.auto.scorer import AutoScorer, Ranker
from recommender.engine.algorithms.base import Progress
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Events, Ints
from recommender.engine.terms import DAY, Purpose

_PURPOSES = (Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS)
_PERIOD = 0.1  # of the events, between one cut and the next
_LONGEST_PERIOD = 200_000  # events
_CUTS = 5
_REREAD = 1_500_000  # events that the cuts together may read, beyond the first
_FEWEST_EVENTS = 400
_OUTSIZED, _OUTSIZED_SHARE = 20, 0.01  # times the median order, and of all events
_USUAL_HORIZON = 30 * DAY
_NEWEST = 500


def train(data: Dataset, progress: Progress) -> AutoScorer:
    progress(0.0, "Reading the catalogue")
    data = _without_outsized_orders(data)
    moments = cuts(data.events)
    periods = len(moments) - 1
    library = Library(data, moments[0] - moments[1] if periods else _USUAL_HORIZON)
    courses = [Course(purpose, len(data.products), periods) for purpose in _PURPOSES]
    for number, (end, cut) in enumerate(pairwise(moments)):
        progress(0.05 + 0.5 * number / periods, "Replaying recent history")
        _study(courses, library, Period(data.events, cut, end), number)

    # XGBoost and the matrix products let go of the GIL, so the rankers learn side by side.
    with ThreadPoolExecutor(len(courses)) as pool:
        graduations = pool.map(Course.graduate, courses)
        progress(0.55, "Learning from all history")
        knowledge = library.knowledge(moments[0])
        progress(0.7, "Learning to rank")
        results = {course.purpose.value: result for course, result in zip(courses, graduations, strict=True)}
    importances = [result.importance for result in results.values() if result.importance is not None]
    rankers = {purpose: result.ranker for purpose, result in results.items()}
    return AutoScorer(
        knowledge=knowledge,
        rankers=rankers | {Purpose.SIMILAR.value: Ranker(Blend.SUBSTITUTES)},
        trends=Trending().fit(data),
        newest=_newest(data),
        has_orders=bool((data.events.order >= 0).any()),
        validation={purpose: result.marks for purpose, result in results.items() if result.marks},
        importance=by_group(np.mean(importances, 0)) if importances else {},
    )


def cuts(events: Events) -> list[float]:
    """The time of the last event, then the earlier moments to learn from. Equal times stay together."""
    moments, clock = [float(events.time.max(initial=0))], ticks(events)
    if len(clock) < _FEWEST_EVENTS:
        return moments
    period, known = min(int(len(clock) * _PERIOD), _LONGEST_PERIOD), len(clock)
    for _ in range(min(1 + _REREAD // len(events), _CUTS)):
        known = int(np.searchsorted(clock, clock[known - period]))
        if known < len(clock) / 4:
            break
        moments.append(float(clock[known - 1]))
    return moments


def _without_outsized_orders(data: Dataset) -> Dataset:
    """An order far longer than the shop's usual one would, in a short history, pass for a trend."""
    order = data.events.order
    numbers, lines = np.unique(order[order >= 0], return_counts=True)
    if not len(numbers):
        return data
    outsized = numbers[lines > max(_OUTSIZED * np.median(lines), _OUTSIZED_SHARE * len(order))]
    return replace(data, events=data.events[~np.isin(order, outsized)]) if len(outsized) else data


def _study(courses: list[Course], library: Library, period: Period, number: int) -> None:
    knowledge = library.knowledge(period.cut)
    for course in courses:
        course.study(knowledge, period, number)


def _newest(data: Dataset) -> Ints:
    added = np.array([product.added or 0.0 for product in data.products])
    return np.argsort(-added, kind="stable")[:_NEWEST].astype(np.int32)
