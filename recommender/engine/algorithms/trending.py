"""What sells now."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, setting, silent
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Kind, Purpose, Reason

_KIND_WEIGHTS = {Kind.VIEW: 0.1, Kind.WISHLIST: 0.3, Kind.CART: 0.4, Kind.PURCHASE: 1.0, Kind.RATING: 1.0}
_WEIGHT_BY_KIND = np.array([_KIND_WEIGHTS[kind] for kind in Kind])
_RECENT_SHARE = 0.03  # of the events; their time span is the default half-life
_MIN_RECENT_EVENTS = 500
_MAX_HALF_LIVES = 100  # keeps the oldest weights above zero
_SEARCH_DEPTH = 40  # places of the ranking that are tried for each candidate wanted


@dataclass(frozen=True, eq=False)
class TrendingScorer(Scorer):
    """Scores products by time-decayed popularity, the same for every visitor."""

    popularity: Floats  # (products,), as of `time`
    time: float
    half_life: float  # seconds
    ranking: Ints  # (products,), the most popular first

    @classmethod
    def of(cls, popularity: Floats, time: float, half_life: float) -> Self:
        return cls(popularity, time, half_life, np.argsort(-popularity, kind="stable").astype(np.int32))

    def score(self, query: Query) -> Scores:
        best = self.most_popular(query, query.count)
        best = best[self.popularity[best] > 0]
        return Scores.of(best, self.popularity[best], Reason.TRENDING)

    def most_popular(self, query: Query, count: int) -> Ints:
        """Returns the first of the query's candidates, with a spare for each that the caller may drop."""
        count += len(query.context) + len(query.history) + len(query.excluded)
        if query.candidates is None:
            return self.ranking[:count]
        # A wide filter is met near the top of the ranking, and a narrow one leaves few products to sort.
        top = self.ranking[: count * _SEARCH_DEPTH]
        found = top[query.candidates.take(top)]
        if len(found) < count and len(top) < len(self.ranking):
            found = np.flatnonzero(query.candidates).astype(np.int32)
            found = found[np.argsort(-self.popularity[found], kind="stable")]
        return found[:count]

    def refreshed(self, news: Dataset) -> Self:
        has_new_products = len(news.products) > len(self.popularity)
        if not len(news.events) and not has_new_products:
            return self
        time = float(news.events.time.max(initial=self.time))
        popularity = _decayed_popularity(news, time, self.half_life)
        decay = _decay(np.float64(time - self.time), self.half_life)
        popularity[: len(self.popularity)] += self.popularity * decay
        return self.of(popularity, time, self.half_life)


@dataclass(frozen=True, kw_only=True)
class Trending(Algorithm):
    title = "Trending"
    good_for = "What sells now, the same for everyone. It works from the first order or view."
    scorer = TrendingScorer
    purposes = (*Algorithm.purposes, Purpose.TRENDING)

    half_life_days: float = setting(
        0.0,
        "Half-life in days",
        "How fast a sale stops counting. 0 suits it to the shop's pace.",
        low=0,
        high=36_500,
    )

    def fit(self, data: Dataset, progress: Progress = silent) -> TrendingScorer:
        # Ages run from the last event, so that a history which ended long ago still ranks.
        time = float(data.events.time.max(initial=0))
        half_life = self.half_life_days * DAY or _default_half_life(data)
        popularity = _decayed_popularity(data, time, half_life)
        return TrendingScorer.of(popularity, time, half_life)


def _default_half_life(data: Dataset) -> float:
    """Returns the time span of the newest events in seconds, and at least a day."""
    recent_count = max(int(len(data.events) * _RECENT_SHARE), _MIN_RECENT_EVENTS)
    recent_times = data.events.time[-recent_count:]
    if not len(recent_times):
        return DAY
    return max(float(np.ptp(recent_times)), DAY)


def _decay(age: Floats | np.float64, half_life: float) -> Floats:
    return 0.5 ** np.clip(age / half_life, 0, _MAX_HALF_LIVES)


def _decayed_popularity(data: Dataset, time: float, half_life: float) -> Floats:
    """Returns (products,): time-decayed counts. A customer counts once, by their weightiest event."""
    size = len(data.products)
    events = data.events[data.events.shows_interest]
    weights = _WEIGHT_BY_KIND[events.kind] * _decay(time - events.time, half_life)
    pairs, slot = np.unique(events.customer.astype(np.int64) * size + events.product, return_inverse=True)
    pair_weights = np.zeros(len(pairs))
    np.maximum.at(pair_weights, slot, weights)
    return np.bincount(pairs % size, pair_weights, size).astype(np.float64)
