"""What each product's own events say of it: how it sells, lately and over all."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.pace import ages, visit_starts
from recommender.engine.data import Events, Floats, Ints, Mask
from recommender.engine.terms import NEUTRAL_RATING


class Fact(IntEnum):
    """Each heat is the product's share of all decayed counts, and each trend a heat over the next."""

    BRIEF_HEAT = 0
    SHORT_HEAT = 1
    HEAT = 2
    LONG_HEAT = 3
    LIGHT_CUSTOMERS_HEAT = 4
    OUTCOME_HEAT = 5
    RETURN_HEAT = 6
    BRIEF_TREND = 7
    SHORT_TREND = 8
    TREND = 9
    CUSTOMERS = 10
    NEWEST_AGE = 11
    OLDEST_AGE = 12
    RETURN_RATE = 13
    RETURNS = 14
    CONVERSION = 15
    RATING = 16
    QUANTITY = 17


POPULAR = 400

_HALF_LIVES = np.array([0.005, 0.02, 0.08, 0.3, 0.02, 0.08, 0.05])  # of each heat, as shares of all interests
_SHORTEST = 100  # interests
_MOST_VISITS, _MOST_UNITS = 30, 100
_PRIOR = 5  # the shop's average counts as this many observations of each product


@dataclass(frozen=True, eq=False)
class Demand:
    """Counts interests: a customer has one in a product, however often they come back to it."""

    half_lives: Floats  # in interests
    facts: Floats  # by product and `Fact`
    mass: Floats  # the totals of which the heats are shares
    popular: Ints  # the hottest first
    appeal: Floats  # by product: what its heat adds to its chance of being a candidate

    @classmethod
    def of(cls, events: Events, size: int) -> Self:
        liked = _Tally(events[events.shows_interest], size)
        rated = _Tally(events[~np.isnan(events.rating)], size)
        customers, age = liked.count(), liked.age / max(len(liked.age), 1)
        facts = np.zeros((size, len(Fact)), np.float32)
        facts[:, Fact.CUSTOMERS] = customers + rated.count(rated.rating <= NEUTRAL_RATING)
        facts[:, Fact.NEWEST_AGE], facts[:, Fact.OLDEST_AGE] = 2, -1
        np.minimum.at(facts[:, Fact.NEWEST_AGE], liked.product, age.astype(np.float32))
        np.maximum.at(facts[:, Fact.OLDEST_AGE], liked.product, age.astype(np.float32))
        facts[:, Fact.RETURN_RATE] = liked.mean(liked.visits > 1)
        facts[:, Fact.RETURNS] = liked.mean(np.log(np.minimum(liked.visits, _MOST_VISITS)))
        facts[:, Fact.CONVERSION] = liked.mean(liked.is_outcome)
        facts[:, Fact.RATING] = rated.mean(rated.rating)
        facts[:, Fact.QUANTITY] = liked.mean(np.log(liked.quantity.clip(1, _MOST_UNITS)))
        half_lives = np.maximum(_HALF_LIVES * len(age), _SHORTEST)
        return cls._with_heat(half_lives, facts, liked.heat(half_lives))

    def refreshed(self, news: Events, size: int) -> Self:
        liked = _Tally(news[news.shows_interest], size)
        if not len(liked.product) and size == len(self.facts):
            return self
        facts = np.pad(self.facts, [(0, size - len(self.facts)), (0, 0)])
        facts[len(self.facts) :, Fact.RETURN_RATE :] = self.facts[:, Fact.RETURN_RATE :].mean(0)
        facts[:, Fact.CUSTOMERS] += liked.count()
        facts[liked.product, Fact.NEWEST_AGE] = 0
        left = self.mass * 0.5 ** (len(liked.product) / self.half_lives)
        return self._with_heat(
            self.half_lives, facts, liked.heat(self.half_lives) + facts[:, : len(left)] * left
        )

    @classmethod
    def _with_heat(cls, half_lives: Floats, facts: Floats, heat: Floats) -> Self:
        mass = np.maximum(heat.sum(0), 1e-9)
        facts[:, : len(mass)] = share = heat / mass
        smooth = share[:, : Fact.LONG_HEAT + 1] + 0.1 / len(heat)
        facts[:, Fact.BRIEF_TREND : Fact.TREND + 1] = smooth[:, :-1] / smooth[:, 1:]
        liking = share[:, [Fact.SHORT_HEAT, Fact.HEAT, Fact.LIGHT_CUSTOMERS_HEAT, Fact.OUTCOME_HEAT]].sum(1)
        popular = np.argsort(-liking, kind="stable")[: min(POPULAR, np.count_nonzero(liking))]
        appeal = (facts[:, Fact.HEAT] + 0.3 / len(facts)) ** 0.3
        return cls(half_lives, facts, mass, popular.astype(np.int32), appeal)


class _Tally:
    """A row for each customer and product, in the order of their last event."""

    def __init__(self, events: Events, size: int) -> None:
        pair = events.customer.astype(np.int64) * size + events.product
        order = np.argsort(pair, kind="stable")
        pair = pair[order]
        starts, last = np.flatnonzero(np.diff(pair, prepend=-1)), order[np.diff(pair, append=-1) != 0]
        by_time = np.argsort(last)
        last = last[by_time]
        self.size = size
        self.visits = np.add.reduceat(visit_starts(pair, events.time[order]), starts, dtype=int)[by_time]
        self.is_outcome = np.logical_or.reduceat(events.is_outcome[order], starts)[by_time]
        self.product, self.customer, self.rating = (
            events.product[last],
            events.customer[last],
            events.rating[last],
        )
        self.quantity = events.quantity[last]
        self.age = ages(events.time[last], events.time[last])

    def count(self, weights: Floats | Mask | None = None) -> Floats:
        return np.bincount(self.product, weights, self.size).astype(np.float64)

    def mean(self, values: Floats | Mask) -> Floats:
        """Each product's mean, drawn towards the shop's where it has few observations."""
        total = self.count(values)
        return (total + _PRIOR * total.sum() / max(len(values), 1)) / (self.count() + _PRIOR)

    def heat(self, half_lives: Floats) -> Floats:
        weights = [0.5 ** (self.age / half_life) for half_life in half_lives]
        activity = np.bincount(self.customer, weights[Fact.LIGHT_CUSTOMERS_HEAT])[self.customer]
        weights[Fact.LIGHT_CUSTOMERS_HEAT] *= (1 + activity) ** -0.7
        weights[Fact.OUTCOME_HEAT] *= self.is_outcome
        weights[Fact.RETURN_HEAT] *= self.visits > 1
        return np.column_stack([self.count(weight) for weight in weights])
