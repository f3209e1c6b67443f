"""What ordered clustering shares with the two clusterings that its paper compares it with."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.base import Progress, Rater, Ratings, Windowed, setting
from recommender.engine.algorithms.common.pearson import PearsonIndex
from recommender.engine.algorithms.common.scores import MIN_SIMILARITY, most_similar
from recommender.engine.algorithms.common.user_index import UserIndex, is_indexed
from recommender.engine.arrays.centroids import Centroids
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Floats, Ints, Mask
from recommender.engine.interactions import Interactions, subject
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason


@dataclass(frozen=True, kw_only=True)
class UserClustering(Windowed):
    """A method that clusters customers by their ratings, and recommends within the clusters."""

    needs = (Need.CO_OCCURRENCE,)

    mates: int = setting(
        200, "Neighbours", "How many of the most similar customers count for each person.", low=1, high=2000
    )

    def learn(self, data: Dataset, progress: Progress) -> Rater:
        product_count = len(data.products)
        interactions = Interactions.of(data.events)
        interactions = interactions[is_indexed(interactions)]
        progress(0.2, "Clustering customers")
        ratings = interactions.matrix(interactions.rating, product_count)
        return self.cluster(ratings, PearsonIndex.of(interactions, product_count))

    @abstractmethod
    def cluster(self, ratings: Sparse, pearson: PearsonIndex) -> Rater:
        """Clusters the rows of the (customers, products) matrix, and returns the scorer."""


@dataclass(frozen=True, eq=False)
class PartitionScorer(Rater):
    """User-based nearest neighbours within one cluster: that of the centre nearest to the visitor."""

    pearson: PearsonIndex
    neighbour_count: int
    centres: Centroids
    cluster: Ints  # (customers,)

    @classmethod
    def of(
        cls,
        ratings: Sparse,
        pearson: PearsonIndex,
        neighbour_count: int,
        find_centres: Callable[[Sparse], Centroids],
    ) -> Self:
        """Scales each customer's ratings to length one, and assigns them to the nearest centre."""
        from sklearn.preprocessing import normalize

        points = normalize(ratings)
        centres = find_centres(points)
        return cls(pearson, neighbour_count, centres, centres.nearest(points))

    def score(self, query: Query) -> Scores:
        visitor = Interactions.of(subject(query)).liked
        similarity = self._similarity_in_cluster(visitor)
        nearest = most_similar(similarity, self.neighbour_count)
        return self.pearson.users.score_likes(nearest, similarity[nearest], Reason.TASTE, visitor.product)

    def rate(self, query: Query, products: Ints) -> Ratings:
        similarity = self._similarity_in_cluster(Interactions.of(query.history))
        return predict_ratings(
            self.pearson.users, products, similarity, lambda raters: similarity[raters] > MIN_SIMILARITY
        )

    def notes(self) -> dict[str, Any]:
        return {"customers": len(self.cluster), "clusters": len(np.unique(self.cluster))}

    def _similarity_in_cluster(self, visitor: Interactions) -> Floats:
        """Returns (customers,): the correlation with the visitor, and 0 outside the visitor's cluster."""
        point = visitor.rating / np.linalg.norm(visitor.rating)
        own_cluster = self.centres.nearest_to(visitor.product, point)
        return np.where(self.cluster == own_cluster, self.pearson.similarity_to(visitor), 0)


def predict_ratings(
    users: UserIndex, products: Ints, similarity: Floats, select: Callable[[Ints], Mask]
) -> Ratings:
    """Predicts the similarity-weighted mean rating of each product (the paper's equation 2).

    `select` is given the customers who rated a product, and returns which of them count.
    """
    predicted = np.full(len(products), np.nan)
    for slot, product in enumerate(products):
        raters, ratings = users.by_product.row(product)
        selected = select(raters)
        if selected.any():
            predicted[slot] = np.average(ratings[selected], weights=similarity[raters[selected]])
    return Ratings(predicted)
