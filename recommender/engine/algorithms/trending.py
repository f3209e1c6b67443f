"""What sells now."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, setting, silent
from recommender.engine.data import Dataset, Events, Floats, Ints
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Kind, Purpose, Reason

_KIND_WEIGHTS = {Kind.VIEW: 0.1, Kind.WISHLIST: 0.3, Kind.CART: 0.4, Kind.PURCHASE: 1.0, Kind.RATING: 1.0}
_WEIGHT_BY_KIND = np.array([_KIND_WEIGHTS[kind] for kind in Kind])
_RECENT_SHARE = 0.03  # of the events; their time span is the default half-life
_MIN_RECENT_EVENTS = 500
_MAX_HALF_LIVES = 100  # keeps the oldest weights above zero
_QUIET_SPELL = 7 * DAY  # without a sale, which a weekend or a late delivery may explain
_STOPPING_PRIOR = 0.1
_MAX_MISSED_SALES = 20
_SEARCH_DEPTH = 40  # places of the ranking that are tried for each candidate wanted


@dataclass(frozen=True, eq=False)
class TrendingScorer(Scorer):
    """Scores products by time-decayed popularity, the same for every visitor."""

    popularity: Floats  # (products,), as of `time`
    time: float
    half_life: float  # seconds
    ranking: Ints  # (products,), the most popular first
    counts: Floats  # (products,) time-decayed; the popularity of a product that is still selling
    last_sold: Floats  # (products,) Unix seconds, NaN for a product that has never sold

    @classmethod
    def of(cls, counts: Floats, last_sold: Floats, time: float, half_life: float) -> Self:
        popularity = counts * _chance_of_still_selling(counts, np.nan_to_num(time - last_sold), half_life)
        ranking = np.argsort(-popularity, kind="stable").astype(np.int32)
        return cls(popularity, time, half_life, ranking, counts, last_sold)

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
        size, known = len(news.products), len(self.counts)
        counts = _decayed_counts(news.events_without_repeats(), size, time, self.half_life)
        counts[:known] += self.counts * _decay(np.float64(time - self.time), self.half_life)
        last_sold = _last_sold(news.events, size)
        last_sold[:known] = np.fmax(last_sold[:known], self.last_sold)
        return self.of(counts, last_sold, time, self.half_life)


@dataclass(frozen=True, kw_only=True)
class Trending(Algorithm):
    title = "Trending"
    good_for = "What sells now, the same for everyone. It works from the first few orders or views."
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
        size = len(data.products)
        counts = _decayed_counts(data.events, size, time, half_life)
        return TrendingScorer.of(counts, _last_sold(data.events, size), time, half_life)


def _default_half_life(data: Dataset) -> float:
    """Returns the time span of the newest events in seconds, and at least a day."""
    recent_count = max(int(len(data.events) * _RECENT_SHARE), _MIN_RECENT_EVENTS)
    recent_times = data.events.time[-recent_count:]
    if not len(recent_times):
        return DAY
    return max(float(np.ptp(recent_times)), DAY)


def _decay(age: Floats | np.float64, half_life: float) -> Floats:
    return 0.5 ** np.clip(age / half_life, 0, _MAX_HALF_LIVES)


def _chance_of_still_selling(counts: Floats, idle: Floats, half_life: float) -> Floats:
    """Returns (products,): the posterior that a product has not gone out of season, given its idle seconds.

    Sales are a Poisson process at the rate that the product had when it last sold. So a fortnight without
    one sinks a best seller, and says nothing about a product that sells once a month.
    """
    rate = counts / _decay(idle, half_life) * np.log(2) / half_life
    missed_sales = np.clip(rate * (idle - _QUIET_SPELL), 0, _MAX_MISSED_SALES)
    return 1 / (1 + _STOPPING_PRIOR * np.expm1(missed_sales))


def _last_sold(events: Events, size: int) -> Floats:
    """Returns (products,): the time of each one's last sale, or NaN if it has had none."""
    last_sale = np.full(size, np.nan)
    sales = events[events.is_outcome]
    np.fmax.at(last_sale, sales.product, sales.time)
    return last_sale


def _decayed_counts(events: Events, size: int, time: float, half_life: float) -> Floats:
    """Returns (products,): time-decayed counts. A customer counts once, by their weightiest event."""
    weights = _WEIGHT_BY_KIND[events.kind] * _decay(time - events.time, half_life) * events.shows_interest
    pairs = events.customer_product_pairs()
    by_pair = np.argsort(pairs)
    starts = np.flatnonzero(np.diff(pairs[by_pair], prepend=-1))
    pair_weights = np.maximum.reduceat(weights[by_pair], starts)
    return np.bincount(events.product[by_pair[starts]], pair_weights, size).astype(np.float64)
