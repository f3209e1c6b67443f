"""Everything that retrieval and the features read about the products."""

from dataclasses import dataclass, replace
from typing import Self

from recommender.engine.algorithms.auto.features.item_stats import ItemStats
from recommender.engine.algorithms.auto.features.metadata import ItemMetadata
from recommender.engine.algorithms.auto.retrieval.candidates import Candidates, retrieve
from recommender.engine.algorithms.auto.retrieval.graph import ItemGraph
from recommender.engine.algorithms.auto.retrieval.profile import UserProfile
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.items.index import unwanted
from recommender.engine.query import Query


@dataclass(frozen=True, eq=False)
class FeatureStore:
    graph: ItemGraph
    embeddings: Floats  # (products + 1, Embedding, factors); the last is blank, for those of a refresh
    stats: ItemStats
    metadata: ItemMetadata
    has_repeats: bool  # whether customers come back for the same product
    horizon: float  # the seconds that the ranker learnt to look ahead
    last_event_time: float

    def candidates(
        self, query: Query, popular: Ints | None = None, profile: UserProfile | None = None
    ) -> Candidates:
        """Retrieves the query's candidates. `popular` replaces the shop's best sellers among them.

        A caller who has the query's `profile` already may pass it.
        """
        if profile is None:
            profile = self.profile(query)
        if popular is None:
            popular = self.stats.popular
        excluded = unwanted(query, self.has_repeats)
        return retrieve(query, profile, self.graph, self.stats.popularity_prior, popular, excluded)

    def profile(self, query: Query) -> UserProfile:
        history = query.history
        shows_interest = history.shows_interest
        if not shows_interest.all():
            history = history[shows_interest]
        # If the whole shop has been idle, the customer has not left: their history stops ageing.
        latest = self.last_event_time
        if len(history):
            latest = max(latest, history.time[-1])
        return UserProfile.of(history, min(query.now, latest + self.horizon), self.horizon)

    def refreshed(self, increment: Dataset) -> Self:
        """Returns the store with new events in its statistics. The graph and the embeddings stay."""
        return replace(
            self,
            stats=self.stats.refreshed(increment.events_without_repeats(), len(increment.products)),
            last_event_time=float(increment.events.time.max(initial=self.last_event_time)),
        )
