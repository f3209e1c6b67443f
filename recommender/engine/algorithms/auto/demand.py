"""What each product's own events say of it: how it sells, lately and over all."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.pace import VISIT, ages
from recommender.engine.data import Events, Floats, Ints

_HALF_LIVES = np.array([0.005, 0.02, 0.08, 0.3])  # as shares of all events
_SHORTEST = 100  # events
_POPULAR = 400
_PRIOR = 5

HEAT = 2  # the fact that stands for popularity where only one is wanted
FACTS = {
    "Recent popularity": 6,
    "Rising or falling demand": 3,
    "All-time popularity": 1,
    "Product age": 2,
    "How often the product is bought again": 2,
    "Ratings and conversion": 2,
}


@dataclass(frozen=True, eq=False)
class Demand:
    """A customer counts once for a product, however often they come back to it."""

    half_lives: Floats  # in events
    facts: Floats  # by product, in the order of FACTS
    mass: Floats  # the totals of which the first facts are shares
    popular: Ints

    @classmethod
    def of(cls, events: Events, size: int) -> Self:
        pairs = _Pairs(events, size)
        half_lives = np.maximum(_HALF_LIVES * len(pairs.product), _SHORTEST)
        people = pairs.count()
        age = pairs.age / max(len(pairs.age), 1)
        newest, oldest = np.full(size, 2.0), np.full(size, -1.0)
        np.minimum.at(newest, pairs.product, age)
        np.maximum.at(oldest, pairs.product, age)
        rated = ~np.isnan(events.rating)
        raters, rating = np.unique(pairs.key(events[rated]), return_index=True)
        stars = np.bincount(raters % size, events.rating[rated][rating], size)
        lasting = [
            people + np.bincount(raters[events.rating[rated][rating] <= 3] % size, minlength=size),
            newest,
            oldest,
            _rate(pairs.count(pairs.visits > 1), people),
            _rate(pairs.count(np.log(pairs.visits)), people),
            _rate(pairs.count(pairs.is_outcome), people),
            _rate(stars, np.bincount(raters % size, minlength=size)),
        ]
        return cls._with_heat(half_lives, pairs.heat(half_lives), np.column_stack(lasting))

    def refreshed(self, news: Events, size: int) -> Self:
        pairs = _Pairs(news, size)
        if not len(pairs.product) and size == len(self.facts):
            return self
        facts = np.pad(self.facts, [(0, size - len(self.facts)), (0, 0)])
        kept = self.mass * 0.5 ** (len(pairs.product) / self.half_lives[_SPEEDS])
        heat = pairs.heat(self.half_lives) + facts[:, : len(kept)] * kept
        lasting = facts[:, 9:]
        lasting[:, 0] += pairs.count()
        lasting[pairs.product, 1] = 0
        return self._with_heat(self.half_lives, heat, lasting)

    @classmethod
    def _with_heat(cls, half_lives: Floats, heat: Floats, lasting: Floats) -> Self:
        mass = np.maximum(heat.sum(0), 1e-9)
        share = heat / mass
        smooth = share + 0.1 / len(heat)
        facts = np.hstack([share, smooth[:, :3] / smooth[:, 1:4], lasting]).astype(np.float32)
        liking = share[:, 1] + share[:, HEAT] + share[:, 4:].sum(1)
        popular = np.argsort(-liking, kind="stable")[: min(_POPULAR, np.count_nonzero(liking))]
        return cls(half_lives, facts, mass, popular.astype(np.int32))


_SPEEDS = [0, 1, 2, 3, 1, 2]


class _Pairs:
    """Each customer's interest in each product, in the order of their last event with it."""

    def __init__(self, events: Events, size: int) -> None:
        self.size = size
        events = events[events.shows_interest]
        key = self.key(events)
        order = np.argsort(key, kind="stable")
        begins = np.diff(key[order], prepend=-1) != 0
        starts = np.flatnonzero(begins)
        last = order[np.diff(key[order], append=-1) != 0]
        by_time = np.argsort(last)
        visits = np.add.reduceat(begins | (np.diff(events.time[order], prepend=0) > VISIT), starts, dtype=int)
        self.visits = visits[by_time]
        self.is_outcome = np.logical_or.reduceat(events.is_outcome[order], starts)[by_time]
        self.product, self.customer = events.product[last[by_time]], events.customer[last[by_time]]
        self.age = ages(events.time[last[by_time]])

    def key(self, events: Events) -> Ints:
        return events.customer.astype(np.int64) * self.size + events.product

    def count(self, weights: np.ndarray | None = None) -> Floats:
        return np.bincount(self.product, weights, self.size).astype(np.float64)

    def heat(self, half_lives: Floats) -> Floats:
        """Decayed counts at each half-life, then among light customers, then of outcomes."""
        decays = 0.5 ** (self.age / half_lives[:, None])
        lightness = (1 + np.bincount(self.customer, decays[1])[self.customer]) ** -0.7
        weights = [*decays, decays[1] * lightness, decays[2] * self.is_outcome]
        return np.column_stack([self.count(weight) for weight in weights])


def _rate(total: Floats, count: Floats | Ints) -> Floats:
    """Each product's mean, drawn towards the shop's where it has few observations."""
    return (total + _PRIOR * total.sum() / max(count.sum(), 1)) / (count + _PRIOR)
