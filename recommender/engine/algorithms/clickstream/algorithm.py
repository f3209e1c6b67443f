"""Collaborative filtering on the preferences that clicks imply."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Progress, Windowed, setting
from recommender.engine.algorithms.clickstream.features import ClickFeatures, brands_of
from recommender.engine.algorithms.clickstream.leaders import LeaderClusters
from recommender.engine.algorithms.clickstream.scorer import ClickstreamScorer, standardise
from recommender.engine.algorithms.common.user_index import UserIndex, is_indexed
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, incidence
from recommender.engine.terms import Need


@dataclass(frozen=True, kw_only=True)
class Clickstream(Windowed):
    title = "Clickstream"
    good_for = (
        "Shops with many views and few sales. It learns which visits mean real interest, and asks "
        "customers who favour the same brands."
    )
    scorer = ClickstreamScorer
    needs = (Need.CO_OCCURRENCE,)

    measure: str = setting(
        "constrained Pearson",
        "Similarity",
        "How two customers' preferences are compared.",
        choices=("constrained Pearson", "Pearson", "cosine"),
    )
    neighbours: int = setting(10, "Neighbours", "How many similar customers are asked.", low=1, high=1000)
    clustered: bool = setting(
        True, "Cluster by brand", "Look for neighbours only among similar brand tastes."
    )
    general_threshold: float = setting(
        0.2,
        "General threshold",
        "Less alike than this to every leader, a customer leads a new cluster.",
        low=0,
        high=1,
    )
    rough_threshold: float = setting(
        0.1,
        "Rough threshold",
        "A customer also joins leaders that are this close to the best.",
        low=0,
        high=1,
    )
    max_leaders: int = setting(
        200, "Most clusters", "After that, a customer joins the nearest.", low=1, high=1000
    )
    fall_back: bool = setting(
        True,
        "Look beyond the clusters",
        "Ask all customers when nobody in the visitor's clusters is similar.",
    )

    def learn(self, data: Dataset, progress: Progress) -> ClickstreamScorer:
        from recommender.engine.algorithms.clickstream.classifiers import fit_best_classifier

        brands = brands_of(data.products)
        features = ClickFeatures.of(data.events, brands)
        progress(0.1, "Comparing classifiers")
        probabilities, classifier_notes = fit_best_classifier(*features.examples())

        indexed = is_indexed(features.interactions)
        interactions = features.interactions[indexed]
        preferences = features.preferences(probabilities)[indexed]
        _, row = np.unique(interactions.customer, return_inverse=True)
        standardised, statistics = standardise(row, preferences, self.measure)

        progress(0.8, "Clustering customers")
        has_several_brands = brands.max() > 0
        clusters = None
        if self.clustered and has_several_brands:
            clusters = self._cluster(interactions, preferences, brands)
        return ClickstreamScorer(
            brands=brands,
            probabilities=probabilities,
            users=UserIndex.of(interactions, standardised, preferences, len(data.products)),
            statistics=statistics,
            clusters=clusters,
            fall_back=self.fall_back,
            measure=self.measure,
            neighbour_count=self.neighbours,
            classifier_notes=classifier_notes,
        )

    def _cluster(self, interactions: Interactions, preferences: Floats, brands: Ints) -> LeaderClusters:
        """Clusters customers by their summed preference for each brand."""
        from sklearn.preprocessing import normalize

        brand = brands[interactions.product]
        weights = preferences * (interactions.is_liked & (brand >= 0))
        tastes = incidence(interactions.customer, np.maximum(brand, 0), int(brands.max()) + 1, weights)
        tastes.eliminate_zeros()
        return LeaderClusters.of(
            normalize(tastes), self.general_threshold, self.rough_threshold, self.max_leaders
        )
