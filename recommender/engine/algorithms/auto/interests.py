"""One person's history, summed up by product."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.pace import VISIT
from recommender.engine.data import Floats, History, Ints
from recommender.engine.terms import Kind

VIEWS = 3
FACTS = 15
HABITS = 5

_STRENGTH = np.array([{Kind.VIEW: 0.5, Kind.WISHLIST: 0.8}.get(kind, 1.0) for kind in Kind])
_INTENT = np.array([kind in (Kind.WISHLIST, Kind.CART) for kind in Kind])
_SPEEDS = np.array([[-4.0], [-1.0], [-0.2]])
_NEVER = 1e4


@dataclass(frozen=True, eq=False)
class Interests:
    product: Ints
    views: Floats  # three weightings of the products: the very last, the recent, and the lasting
    facts: Floats  # by fact and product
    habits: list[float]  # facts about the person

    @classmethod
    def of(cls, history: History, now: float, horizon: float) -> Self:
        """Ages are in horizons: the time that the ranker learnt to look ahead."""
        size = len(history)
        if not size:
            return cls(history.product, np.zeros((VIEWS, 0), np.float32), np.zeros((FACTS, 0)), [0] * HABITS)
        time = history.time
        visit = np.zeros(size)
        np.cumsum(time[1:] - time[:-1] > VISIT, out=visit[1:])
        visits = visit[-1] + 1

        order = history.product.argsort(kind="stable")
        product, kind, is_outcome = history.product[order], history.kind[order], history.is_outcome[order]
        age = np.maximum(now - time[order], 0) / horizon
        visits_ago, steps_ago = visits - visit[order], size - order
        edges = np.ones(size + 1, bool)
        np.not_equal(product[1:], product[:-1], out=edges[1:-1])
        first, last = edges[:-1].nonzero()[0], edges[1:].nonzero()[0]

        is_visit = edges[:-1]
        is_visit[1:] |= visits_ago[1:] != visits_ago[:-1]
        decays = np.exp(_SPEEDS * np.minimum(age, 20))
        counted = np.empty((10, size))
        counted[0] = is_visit
        counted[1] = is_outcome
        counted[2] = _INTENT[kind] * decays[1]
        counted[3:5] = decays[:2]
        counted[5:7] = decays[1:] * is_visit
        counted[7] = decays[2] * is_outcome
        counted[8] = is_visit * 0.75**visits_ago
        counted[9] = _STRENGTH[kind] * (decays[2] + 1 / visits_ago)

        facts = np.empty((FACTS, len(first)), np.float32)
        facts[:10] = sums = np.add.reduceat(counted, first, axis=1)
        newest, oldest = age[last], age[first]
        facts[9] = 1 / (newest + 1e-3)
        facts[10] = 1 / visits_ago[last]
        facts[11] = sums[0] / visits_ago[first]
        facts[12] = (oldest - newest) / (sums[0] * newest + 1e-3)
        facts[13] = np.maximum.reduceat(is_outcome / (age + 1e-3), first)
        facts[14] = history.quantity[order[last]]

        views = np.empty((VIEWS, len(first)), np.float32)
        steps = steps_ago[last]
        views[0] = steps**-3.0
        views[1] = steps**-0.7 * facts[10] ** 0.5
        views[2] = sums[9] ** 0.7
        pause = max(now - time[-1], 0) / horizon
        habits = [len(first), visits, sums[0].sum() / len(first), pause, sums[5].sum()]
        return cls(product[first], views, facts, habits)
