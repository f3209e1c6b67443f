"""All that was learnt of the products up to one moment."""

from dataclasses import dataclass, replace
from typing import Self

from recommender.engine.algorithms.auto.demand import Demand
from recommender.engine.algorithms.auto.descriptions import Descriptions
from recommender.engine.algorithms.auto.interests import Interests
from recommender.engine.algorithms.auto.links import Links
from recommender.engine.data import Dataset, Floats
from recommender.engine.query import Query


@dataclass(frozen=True, eq=False)
class Knowledge:
    links: Links
    vectors: Floats  # by product, then a blank for those that came with a refresh; and by `Space`
    demand: Demand
    descriptions: Descriptions
    repeats: bool
    horizon: float  # seconds
    end: float  # the time of the last event

    def interests(self, query: Query) -> Interests:
        history = query.history
        if not (liked := history.shows_interest).all():
            history = history[liked]
        # A history that ended long ago, along with the shop's own, is not that of a customer who has left.
        latest = max(self.end, history.time[-1] if len(history) else 0)
        return Interests.of(history, min(query.now, latest + self.horizon), self.horizon)

    def refreshed(self, news: Dataset) -> Self:
        demand = self.demand.refreshed(news.events, len(news.products))
        return replace(self, demand=demand, end=float(news.events.time.max(initial=self.end)))
