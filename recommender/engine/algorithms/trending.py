"""What sells now."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, setting, silent
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.items.categories import Categories
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Kind, Purpose, Reason

_WEIGHTS = np.array([{Kind.VIEW: 0.1, Kind.WISHLIST: 0.3, Kind.CART: 0.4}.get(kind, 1.0) for kind in Kind])
_RECENT_SHARE = 0.03
_FEWEST_RECENT = 500


@dataclass(frozen=True, eq=False)
class Trends(Scorer):
    heat: Floats  # by product, as of `time`
    time: float
    half_life: float
    categories: Categories
    ranking: Ints  # the categories' members, the hottest first

    @classmethod
    def of(cls, heat: Floats, time: float, half_life: float, categories: Categories) -> Self:
        places = np.argsort(np.argsort(-heat, kind="stable"))
        return cls(heat, time, half_life, categories, categories.ranked(places))

    def score(self, query: Query) -> Scores:
        ranking = self.ranking[self.categories.part(query.category)]
        best = ranking[: query.count + len(query.context) + len(query.history)]
        best = best[self.heat[best] > 0]
        return Scores.of(best, self.heat[best], Reason.TRENDING)

    def refreshed(self, news: Dataset) -> Self:
        has_grown = len(news.products) > len(self.heat)
        if not len(news.events) and not has_grown:
            return self
        time = float(news.events.time.max(initial=self.time))
        heat = _heat(news, time, self.half_life)
        heat[: len(self.heat)] += self.heat * _decay(np.float64(time - self.time), self.half_life)
        return self.of(
            heat, time, self.half_life, Categories.of(news.products) if has_grown else self.categories
        )


@dataclass(frozen=True, kw_only=True)
class Trending(Algorithm):
    title = "Trending"
    good_for = "What sells now, the same for everyone. It works from the first order or view."
    scorer = Trends
    purposes = (*Algorithm.purposes, Purpose.TRENDING)

    half_life_days: float = setting(
        0.0,
        "Half-life in days",
        "How fast a sale stops counting. 0 suits it to the shop's pace.",
        low=0,
        high=36_500,
    )

    def fit(self, data: Dataset, progress: Progress = silent) -> Trends:
        # Ages run from the last event, so that a history which ended long ago still ranks.
        time = float(data.events.time.max(initial=0))
        half_life = self.half_life_days * DAY or _pace(data)
        return Trends.of(_heat(data, time, half_life), time, half_life, Categories.of(data.products))


def _pace(data: Dataset) -> float:
    """The time in which the newest events happened, but at least a day."""
    time = data.events.time
    recent = time[-max(int(len(time) * _RECENT_SHARE), _FEWEST_RECENT) :]
    return max(float(np.ptp(recent)) if len(recent) else 0, DAY)


def _decay(age: Floats | np.float64, half_life: float) -> Floats:
    return 0.5 ** np.clip(age / half_life, 0, 100)


def _heat(data: Dataset, time: float, half_life: float) -> Floats:
    """Time-decayed counts in which a customer counts once for a product, whatever they did or how often."""
    events = data.events[data.events.shows_interest]
    weight = _WEIGHTS[events.kind] * _decay(time - events.time, half_life)
    size = len(data.products)
    pairs, pair = np.unique(events.customer.astype(np.int64) * size + events.product, return_inverse=True)
    strongest = np.zeros(len(pairs))
    np.maximum.at(strongest, pair, weight)
    return np.bincount(pairs % size, strongest, size).astype(np.float64)
