"""The features that a product's own events give it: popularity, trend, age and repeat rate."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.event_clock import events_since, session_starts
from recommender.engine.algorithms.auto.retrieval.candidates import MAX_POPULAR
from recommender.engine.data import Events, Floats, Ints, Mask
from recommender.engine.terms import NEUTRAL_RATING


class ItemFeature(IntEnum):
    """A popularity is the product's share of all time-decayed interactions.

    A trend is the ratio of one popularity to that with the next longer half-life.
    """

    VERY_SHORT_POPULARITY = 0
    SHORT_POPULARITY = 1
    POPULARITY = 2
    LONG_POPULARITY = 3
    LIGHT_CUSTOMER_POPULARITY = 4  # customers with few products count most
    OUTCOME_POPULARITY = 5
    REPEAT_POPULARITY = 6
    VERY_SHORT_TREND = 7
    SHORT_TREND = 8
    TREND = 9
    CUSTOMERS = 10
    LAST_EVENT_AGE = 11
    FIRST_EVENT_AGE = 12
    REPEAT_RATE = 13
    LOG_SESSIONS = 14
    CONVERSION = 15
    RATING = 16
    LOG_QUANTITY = 17


# One for each popularity, as a share of all interactions.
_HALF_LIVES = np.array([0.005, 0.02, 0.08, 0.3, 0.02, 0.08, 0.05])
_MIN_HALF_LIFE = 100  # interactions
_MAX_SESSIONS = 30
_MAX_QUANTITY = 100
_PRIOR_COUNT = 5  # the shop's mean counts as this many observations of each product
_BEST_SELLER_FEATURES = [
    ItemFeature.SHORT_POPULARITY,
    ItemFeature.POPULARITY,
    ItemFeature.LIGHT_CUSTOMER_POPULARITY,
    ItemFeature.OUTCOME_POPULARITY,
]


@dataclass(frozen=True, eq=False)
class ItemStats:
    """Statistics of interactions: a customer has one with a product, however often they come back to it."""

    half_lives: Floats  # (popularities,) in interactions
    features: Floats  # (products, ItemFeature)
    totals: Floats  # (popularities,) the decayed counts of which the popularities are shares
    popular: Ints  # the most popular products, best first
    popularity_prior: Floats  # (products,) multiplies a product's retrieval score

    @classmethod
    def of(cls, events: Events, size: int) -> Self:
        liked = _CustomerProductPairs(events[events.shows_interest], size)
        rated = _CustomerProductPairs(events[~np.isnan(events.rating)], size)
        age = (liked.age / max(len(liked.age), 1)).astype(np.float32)

        features = np.zeros((size, len(ItemFeature)), np.float32)
        features[:, ItemFeature.CUSTOMERS] = liked.count() + rated.count(rated.rating <= NEUTRAL_RATING)
        # Ages run from 0 to 1. A product with no events keeps these values outside that range.
        features[:, ItemFeature.LAST_EVENT_AGE] = 2
        features[:, ItemFeature.FIRST_EVENT_AGE] = -1
        np.minimum.at(features[:, ItemFeature.LAST_EVENT_AGE], liked.product, age)
        np.maximum.at(features[:, ItemFeature.FIRST_EVENT_AGE], liked.product, age)
        features[:, ItemFeature.REPEAT_RATE] = liked.mean(liked.sessions > 1)
        features[:, ItemFeature.LOG_SESSIONS] = liked.mean(np.log(np.minimum(liked.sessions, _MAX_SESSIONS)))
        features[:, ItemFeature.CONVERSION] = liked.mean(liked.is_outcome)
        features[:, ItemFeature.RATING] = rated.mean(rated.rating)
        features[:, ItemFeature.LOG_QUANTITY] = liked.mean(np.log(liked.quantity.clip(1, _MAX_QUANTITY)))

        half_lives = np.maximum(_HALF_LIVES * len(age), _MIN_HALF_LIFE)
        return cls._with_popularity(half_lives, features, liked.decayed_counts(half_lives))

    def refreshed(self, new_events: Events, size: int) -> Self:
        """Returns the statistics with new events counted, for a catalogue that has grown to `size`."""
        liked = _CustomerProductPairs(new_events[new_events.shows_interest], size)
        known = len(self.features)
        if not len(liked.product) and size == known:
            return self
        features = np.pad(self.features, [(0, size - known), (0, 0)])
        means = slice(ItemFeature.REPEAT_RATE, None)
        features[known:, means] = self.features[:, means].mean(0)
        features[:, ItemFeature.CUSTOMERS] += liked.count()
        features[liked.product, ItemFeature.LAST_EVENT_AGE] = 0

        decayed_totals = self.totals * 0.5 ** (len(liked.product) / self.half_lives)
        old_counts = features[:, : len(decayed_totals)] * decayed_totals
        return self._with_popularity(
            self.half_lives, features, liked.decayed_counts(self.half_lives) + old_counts
        )

    @classmethod
    def _with_popularity(cls, half_lives: Floats, features: Floats, counts: Floats) -> Self:
        """Fills in the popularities and trends, from decayed counts of shape (products, popularities)."""
        totals = np.maximum(counts.sum(0), 1e-9)
        share = counts / totals
        features[:, : len(totals)] = share
        smoothed = share[:, : ItemFeature.LONG_POPULARITY + 1] + 0.1 / len(counts)
        features[:, ItemFeature.VERY_SHORT_TREND : ItemFeature.TREND + 1] = smoothed[:, :-1] / smoothed[:, 1:]

        overall = share[:, _BEST_SELLER_FEATURES].sum(1)
        popular = np.argsort(-overall, kind="stable")[: min(MAX_POPULAR, np.count_nonzero(overall))]
        # Adding at least one interaction keeps a first sale from burying what has not sold yet.
        smoothing = max(1, 0.3 * totals[ItemFeature.POPULARITY] / len(features))
        popularity_prior = (1 + counts[:, ItemFeature.POPULARITY] / smoothing).astype(np.float32) ** 0.3
        return cls(half_lives, features, totals, popular.astype(np.int32), popularity_prior)


class _CustomerProductPairs:
    """A row for each customer and product that met, in the order of their last event."""

    def __init__(self, events: Events, size: int) -> None:
        pair = events.customer.astype(np.int64) * size + events.product
        by_pair = np.argsort(pair, kind="stable")
        pair = pair[by_pair]
        starts = np.flatnonzero(np.diff(pair, prepend=-1))
        last_event = by_pair[np.diff(pair, append=-1) != 0]
        by_time = np.argsort(last_event)
        last_event = last_event[by_time]

        self.size = size
        is_session_start = session_starts(pair, events.time[by_pair])
        self.sessions = np.add.reduceat(is_session_start, starts, dtype=int)[by_time]
        self.is_outcome = np.logical_or.reduceat(events.is_outcome[by_pair], starts)[by_time]
        del pair, by_pair, starts, by_time  # each is as large as two of the columns below
        self.product = events.product[last_event]
        self.customer = events.customer[last_event]
        self.rating = events.rating[last_event]
        self.quantity = events.quantity[last_event]
        self.age = events_since(events.time[last_event], events.time[last_event])

    def count(self, weights: Floats | Mask | None = None) -> Floats:
        return np.bincount(self.product, weights, self.size).astype(np.float64)

    def mean(self, values: Floats | Mask) -> Floats:
        """Returns each product's mean, shrunk towards the shop's where it has few observations."""
        total = self.count(values)
        return (total + _PRIOR_COUNT * total.sum() / max(len(values), 1)) / (self.count() + _PRIOR_COUNT)

    def decayed_counts(self, half_lives: Floats) -> Floats:
        """Returns an array of shape (products, popularities)."""
        counts = np.empty((self.size, len(half_lives)))
        for feature, half_life in enumerate(half_lives):
            weight = 0.5 ** (self.age / half_life)
            if feature == ItemFeature.LIGHT_CUSTOMER_POPULARITY:
                activity = np.bincount(self.customer, weight)
                weight *= (1 + activity[self.customer]) ** -0.7
            elif feature == ItemFeature.OUTCOME_POPULARITY:
                weight *= self.is_outcome
            elif feature == ItemFeature.REPEAT_POPULARITY:
                weight *= self.sessions > 1
            counts[:, feature] = self.count(weight)
        return counts
