"""One person's history, summed up by product."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.pace import VISIT
from recommender.engine.data import Floats, History, Ints
from recommender.engine.terms import Kind

VIEWS = 3  # ways to weigh a person's products
LATEST, RECENT, LASTING = range(VIEWS)
HABITS = 4


class Own(IntEnum):
    """What a person has done with a product. Those up to `INTEREST` are sums over its events."""

    VISITS = 0
    OUTCOMES = 1
    RECENT_INTENT = 2  # carts and wish lists
    FRESH_EVENTS = 3
    RECENT_EVENTS = 4
    RECENT_VISITS = 5
    LASTING_VISITS = 6
    LASTING_OUTCOMES = 7
    LAST_FEW_VISITS = 8
    INTEREST = 9
    NEARNESS_IN_TIME = 10
    NEARNESS_IN_VISITS = 11
    SHARE_OF_VISITS = 12  # since the first with it
    EARLINESS = 13  # the usual gap over the time since
    NEARNESS_OF_OUTCOME = 14
    QUANTITY = 15
    SHARE_OF_FAVOURITE = 16


_STRENGTH = np.array([{Kind.VIEW: 0.5, Kind.WISHLIST: 0.8}.get(kind, 1.0) for kind in Kind])
_INTENT = np.array([kind in (Kind.WISHLIST, Kind.CART) for kind in Kind])
_SPEEDS = np.array([[-4.0], [-1.0], [-0.2]])
_OLDEST = 15  # horizons, past which nothing decays further
_INSTANT = 1e-3


@dataclass(frozen=True, eq=False)
class Interests:
    product: Ints
    views: Floats  # by view and product
    facts: Floats  # by `Own` and product
    habits: list[float]  # of the person: products, visits, visits to a product, recent products

    @classmethod
    def of(cls, history: History, now: float, horizon: float) -> Self:
        """Ages are in horizons: the time that the ranker learnt to look ahead."""
        size = len(history)
        if not size:
            return cls(
                history.product, np.zeros((VIEWS, 0), np.float32), np.zeros((len(Own), 0)), [0] * HABITS
            )
        time = history.time
        visit = np.zeros(size)
        np.add.accumulate(time[1:] - time[:-1] > VISIT, dtype=float, out=visit[1:])
        visits = visit[-1] + 1

        order = history.product.argsort(kind="stable")
        product, kind, is_outcome = history.product[order], history.kind[order], history.is_outcome[order]
        age, visits_ago = np.maximum(now - time[order], 0) / horizon, visits - visit[order]
        edges = np.ones(size + 1, bool)
        np.not_equal(product[1:], product[:-1], out=edges[1:-1])
        first, last = edges[:-1].nonzero()[0], edges[1:].nonzero()[0]
        is_visit = edges[:-1]
        is_visit[1:] |= visits_ago[1:] != visits_ago[:-1]

        fresh, recent, lasting = np.exp(_SPEEDS * np.minimum(age, _OLDEST))
        counted = np.empty((Own.INTEREST + 1, size))
        counted[Own.VISITS] = is_visit
        counted[Own.OUTCOMES] = is_outcome
        counted[Own.RECENT_INTENT] = _INTENT.take(kind) * recent
        counted[Own.FRESH_EVENTS] = fresh
        counted[Own.RECENT_EVENTS] = recent
        counted[Own.RECENT_VISITS] = recent * is_visit
        counted[Own.LASTING_VISITS] = lasting * is_visit
        counted[Own.LASTING_OUTCOMES] = lasting * is_outcome
        counted[Own.LAST_FEW_VISITS] = 0.75 ** np.minimum(visits_ago, 50) * is_visit
        counted[Own.INTEREST] = _STRENGTH.take(kind) * (lasting + 1 / visits_ago)

        facts = np.empty((len(Own), len(first)), np.float32)
        facts[: len(counted)] = np.add.reduceat(counted, first, axis=1)
        age += _INSTANT
        newest, latest = age[last], order[last]
        facts[Own.NEARNESS_IN_TIME] = 1 / newest
        facts[Own.NEARNESS_IN_VISITS] = 1 / visits_ago[last]
        facts[Own.SHARE_OF_VISITS] = facts[Own.VISITS] / visits_ago[first]
        facts[Own.EARLINESS] = (age[first] - newest) / (facts[Own.VISITS] * newest)
        facts[Own.NEARNESS_OF_OUTCOME] = np.maximum.reduceat(is_outcome / age, first)
        facts[Own.QUANTITY] = history.quantity[latest]
        facts[Own.SHARE_OF_FAVOURITE] = facts[Own.LASTING_VISITS] / facts[Own.LASTING_VISITS].max()

        views, steps = np.empty((VIEWS, len(first)), np.float32), size - latest
        views[LATEST] = steps**-3.0
        views[RECENT] = steps**-0.7 * np.sqrt(facts[Own.NEARNESS_IN_VISITS])
        views[LASTING] = facts[Own.INTEREST] ** 0.7
        totals = facts[: Own.INTEREST].sum(1).tolist()
        habits = [len(first), visits, totals[Own.VISITS] / len(first), totals[Own.LAST_FEW_VISITS]]
        return cls(product[first], views / views.sum(1, keepdims=True), facts, habits)
