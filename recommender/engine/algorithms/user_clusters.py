"""Ordered clustering of customers, and the two clusterings that its paper compares it with."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Progress, Rater, Ratings, Windowed, setting
from recommender.engine.algorithms.correlations import Correlations
from recommender.engine.algorithms.peers import POSITIVE, is_peer, strongest
from recommender.engine.arrays.centroids import Centroids
from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Dataset, Floats, Ints, Mask
from recommender.engine.interactions import Interactions, subject
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_LEVELS = 100  # a cluster is named by a similarity with two decimals


@dataclass(frozen=True, eq=False)
class Mates(Rater):
    """Ranks products by the summed similarity of the cluster mates who liked them."""

    correlations: Correlations
    most: int

    def score(self, query: Query) -> Scores:
        visitor = Interactions.of(subject(query)).liked
        similarity = self._similarity(visitor)
        mates = strongest(similarity, self.most)
        return self.correlations.peers.liked_by(mates, similarity[mates], Reason.TASTE, visitor.product)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """The mean of the mates' ratings, weighted by similarity."""
        similarity, predicted = (
            self._similarity(Interactions.of(query.history)),
            np.full(len(products), np.nan),
        )
        whom_to_ask = self._whom_to_ask(similarity)
        for slot, product in enumerate(products):
            raters, ratings = self.correlations.peers.by_product.row(product)
            if (asked := whom_to_ask(raters)).any():
                predicted[slot] = np.average(ratings[asked], weights=similarity[raters[asked]])
        return Ratings(predicted)

    def _similarity(self, visitor: Interactions) -> Floats:
        return self.correlations.to(visitor)

    def _whom_to_ask(self, similarity: Floats) -> Callable[[Ints], Mask]:
        """Picks from those who rated a product."""
        return lambda raters: similarity[raters] > POSITIVE


@dataclass(frozen=True, eq=False)
class OrderedClusters(Mates):
    """A visitor joins a cluster for each of their closest pairs, as the customers did in training."""

    member: Mask  # customers × levels of similarity

    def notes(self) -> dict[str, Any]:
        return {"customers": len(self.member), "clusters": int(self.member.any(0).sum())}

    def _whom_to_ask(self, similarity: Floats) -> Callable[[Ints], Mask]:
        """Those in the visitor's highest cluster that holds any of the raters."""
        pairs = strongest(similarity, self.most + 1)
        is_own_row = len(pairs) > 0 and np.isclose(similarity[pairs[0]], 1)
        pairs = pairs[1:] if is_own_row else pairs[: self.most]
        levels = np.unique(_level(similarity[pairs]))[::-1]
        paired_at = np.full(len(similarity), -1, np.int8)
        paired_at[pairs] = _level(similarity[pairs])

        def highest(raters: Ints) -> Mask:
            inside = self.member[raters][:, levels] | (paired_at[raters, None] == levels)
            inside &= similarity[raters, None] > POSITIVE
            return inside[:, inside.any(0)][:, :1].any(1)

        return highest


@dataclass(frozen=True, eq=False)
class Partition(Mates):
    """Each customer is in one cluster, and a visitor joins that of the nearest centre."""

    centres: Centroids
    cluster: Ints  # by customer

    def notes(self) -> dict[str, Any]:
        return {"customers": len(self.cluster), "clusters": len(np.unique(self.cluster))}

    def _similarity(self, visitor: Interactions) -> Floats:
        own = self.centres.nearest_to(visitor.product, visitor.rating / np.linalg.norm(visitor.rating))
        return np.where(self.cluster == own, super()._similarity(visitor), 0)


@dataclass(frozen=True, kw_only=True)
class UserClustering(Windowed):
    needs = (Need.CO_OCCURRENCE,)

    mates: int = setting(
        200, "Mates", "How many of the most similar customers count for each person.", low=1, high=2000
    )

    def learn(self, data: Dataset, progress: Progress) -> Mates:
        opinions, size = Interactions.of(data.events), len(data.products)
        opinions = opinions[is_peer(opinions)]
        progress(0.2, "Clustering customers")
        return self.cluster(opinions.matrix(opinions.rating, size), Correlations.of(opinions, size))

    @abstractmethod
    def cluster(self, ratings: Sparse, correlations: Correlations) -> Mates:
        """Groups the rows of the customers × products matrix."""


@dataclass(frozen=True, kw_only=True)
class OrderedClustering(UserClustering):
    title = "Ordered clustering"
    good_for = (
        "What people of a similar taste liked, the closest first. A customer can be in many clusters, "
        "which suits shops with ratings and customers with several interests."
    )
    scorer = OrderedClusters

    def cluster(self, ratings: Sparse, correlations: Correlations) -> OrderedClusters:
        customers = ratings.shape[0]
        pairs = TopKNeighbours.of_blocks(correlations.pairs(ratings), customers, min(self.mates, customers))
        member = np.zeros((customers, _LEVELS + 1), bool)
        customer, place = np.nonzero(pairs.weight)
        level = _level(pairs.weight[customer, place])
        member[customer, level] = member[pairs.neighbour[customer, place], level] = True
        return OrderedClusters(correlations, self.mates, member)


@dataclass(frozen=True, kw_only=True)
class KMeansUsers(UserClustering):
    title = "K-means clusters of customers"
    good_for = "What similar people in the visitor's one cluster liked. A baseline for ordered clustering."
    scorer = Partition

    clusters: int = setting(10, "Clusters", "How many groups to divide the customers into.", low=1, high=200)

    def cluster(self, ratings: Sparse, correlations: Correlations) -> Partition:
        from sklearn.preprocessing import normalize

        points = normalize(ratings)
        centres = self.centres(points)
        return Partition(correlations, self.mates, centres, centres.nearest(points))

    def centres(self, points: Sparse) -> Centroids:
        return Centroids.by_kmeans(points, self.clusters)


@dataclass(frozen=True, kw_only=True)
class HierarchicalUsers(KMeansUsers):
    title = "Hierarchical clusters of customers"
    good_for = (
        "What similar people in the visitor's one cluster liked, with clusters merged from the bottom up. "
        "A baseline for ordered clustering."
    )

    def centres(self, points: Sparse) -> Centroids:
        return Centroids.by_ward(points, self.clusters)


def _level(similarity: Floats) -> Ints:
    return np.rint(similarity * _LEVELS).astype(np.intp)
