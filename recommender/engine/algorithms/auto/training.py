"""Goes back to a few recent moments, learns from what followed each, and keeps what validates best."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from recommender.engine.algorithms.auto import sources
from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.course import Course
from recommender.engine.algorithms.auto.demand import Demand
from recommender.engine.algorithms.auto.descriptions import Descriptions
from recommender.engine.algorithms.auto.features import Knowledge, by_group
from recommender.engine.algorithms.auto.lessons import Period
from recommender.engine.algorithms.auto.scorer import AutoScorer, Ranker
from recommender.engine.algorithms.base import Progress
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.shelf import has_repeats
from recommender.engine.terms import DAY, Purpose
from recommender.engine.text.vectors import product_vectors, text_neighbours

PURPOSES = (Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS)
SHARE = 0.1  # of the events, between one cut and the next
CUTS = 3
_LONGEST_PERIOD = 200_000  # events
_REFITTED = 6_000_000  # events that all the earlier moments together may read
_FEWEST_EVENTS = 500
_NEWEST = 500


def train(data: Dataset, progress: Progress) -> AutoScorer:
    progress(0.0, "Reading the catalogue")
    moments = cuts(data.events.time)
    library = Library(data, moments[0] - moments[1] if len(moments) > 1 else 30 * DAY)
    repeats = has_repeats(data)
    courses = [Course(purpose, repeats, len(moments) - 1) for purpose in PURPOSES]
    for number, (end, cut) in enumerate(pairwise(moments)):
        progress(0.05 + 0.5 * number / (len(moments) - 1), "Replaying recent history")
        knowledge, period = library.knowledge(cut), Period(data.events, cut, end, number)
        for course in courses:
            course.study(knowledge, period, is_latest=not number)

    rankers, validation, importances = {Purpose.SIMILAR.value: Ranker(Blend.SUBSTITUTES)}, {}, []
    for number, course in enumerate(courses):
        progress(0.55 + 0.1 * number, f"Learning to rank “{course.purpose}”")
        rankers[course.purpose.value], marks, importance = course.graduate()
        validation |= {course.purpose.value: marks} if marks else {}
        importances += [importance] if importance is not None else []

    progress(0.85, "Learning from all history")
    report = {
        "validation": validation,
        "importance": by_group(np.mean(importances, 0)) if importances else {},
    }
    has_orders = bool((data.events.order >= 0).any())
    return AutoScorer(
        library.knowledge(moments[0]),
        rankers,
        Trending().fit(data),
        _newest(data),
        repeats,
        has_orders,
        report,
    )


def cuts(time: Floats) -> list[float]:
    """The time of the last event, then the earlier moments to learn from. Equal times stay together."""
    moments = [float(time.max(initial=0))]
    if len(time) < _FEWEST_EVENTS:
        return moments
    period = min(int(len(time) * SHARE), _LONGEST_PERIOD)
    for _ in range(np.clip(_REFITTED // len(time), 1, CUTS)):
        known = np.searchsorted(time, time[max(np.searchsorted(time, moments[-1], side="right") - period, 0)])
        if known < len(time) / 4:
            break
        moments.append(float(time[known - 1]))
    return moments


class Library:
    """Reads the catalogue once, and then tells what was known at any moment."""

    def __init__(self, data: Dataset, horizon: float) -> None:
        # Reviews have dates, and these texts serve every moment.
        vectors = product_vectors(replace(data, reviews=()))
        self.data, self.horizon = data, horizon
        self.text = text_neighbours(vectors, sources.width(len(data.products)))
        self.descriptions = Descriptions.of(data.products, vectors @ sources.factors(vectors))

    def knowledge(self, moment: float) -> Knowledge:
        events = self.data.until(moment).events
        links, tastes = sources.learn(events, self.text)
        demand = Demand.of(events, len(self.data.products))
        return Knowledge(links, tastes, demand, self.descriptions, self.horizon, moment)


def _newest(data: Dataset) -> Ints:
    added = np.array([product.added or 0.0 for product in data.products])
    return np.argsort(-added, kind="stable")[:_NEWEST].astype(np.int32)
