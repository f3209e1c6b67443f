"""What sells now."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, setting, silent
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Kind, Purpose, Reason
from recommender.engine.vocabulary import Vocabulary

_WEIGHTS = {Kind.VIEW: 0.1, Kind.WISHLIST: 0.3, Kind.CART: 0.4, Kind.PURCHASE: 1.0, Kind.RATING: 1.0}
_RECENT_SHARE = 0.03
_SPARE = 50


@dataclass(frozen=True, eq=False)
class Trends(Scorer):
    heat: Floats  # by product, as of `time`
    time: float
    half_life: float
    categories: Vocabulary  # "" is the whole shop
    bounds: Ints  # where each category's part of `ranking` begins
    ranking: Ints

    @classmethod
    def of(cls, heat: Floats, data: Dataset, half_life: float) -> Self:
        rankings: dict[str, list[int]] = {"": []}
        for product in np.argsort(-heat, kind="stable")[: np.count_nonzero(heat)].tolist():
            for category in dict.fromkeys(["", *data.products[product].categories]):
                rankings.setdefault(category, []).append(product)
        bounds = np.cumsum([0, *map(len, rankings.values())])
        ranking = np.concatenate([np.array(part, np.int32) for part in rankings.values()])
        return cls(heat, data.now, half_life, Vocabulary.of(rankings), bounds, ranking)

    def score(self, query: Query) -> Scores:
        (category,) = self.categories.positions([query.category])
        ranking = self.ranking[self.bounds[category] : self.bounds[category + 1] if category >= 0 else 0]
        best = ranking[: query.count + len(query.context) + len(query.history) + _SPARE]
        return Scores.of(best, self.heat[best], Reason.TRENDING)

    def refreshed(self, news: Dataset) -> Self:
        heat = _heat(news, self.half_life)
        heat[: len(self.heat)] += self.heat * _decay(np.float64(news.now - self.time), self.half_life)
        return self.of(heat, news, self.half_life)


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
        half_life = self.half_life_days * DAY or _pace(data)
        # Ages run from the last event, so that a history which ended long ago still ranks.
        data = replace(data, now=min(data.now, float(data.events.time[-1])))
        return Trends.of(_heat(data, half_life), data, half_life)


def _pace(data: Dataset) -> float:
    """The time in which the newest events happened, but at least a day."""
    time = data.events.time
    recent = min(len(time), max(int(len(time) * _RECENT_SHARE), 500))
    return max(float(time[-1] - time[-recent]), DAY)


def _decay(age: Floats | np.float64, half_life: float) -> Floats:
    return 0.5 ** np.clip(age / half_life, 0, 500)


def _heat(data: Dataset, half_life: float) -> Floats:
    """Time-decayed counts in which a customer counts once for a product, whatever they did or how often."""
    events = data.events[data.events.shows_interest]
    weight = np.array([_WEIGHTS[kind] for kind in Kind])[events.kind] * _decay(
        data.now - events.time, half_life
    )
    size = len(data.products)
    pairs, pair = np.unique(events.customer.astype(np.int64) * size + events.product, return_inverse=True)
    strongest = np.zeros(len(pairs))
    np.maximum.at(strongest, pair, weight)
    return np.bincount(pairs % size, strongest, size).astype(np.float64)
