"""Ordered clustering: each pair of customers joins the cluster that is named by their similarity.

A cluster's level is that similarity in hundredths. A customer is in one cluster for each level at which
they have a pair, so clusters overlap.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Rater, Ratings
from recommender.engine.algorithms.common.pearson import PearsonIndex
from recommender.engine.algorithms.common.scores import MIN_SIMILARITY, most_similar
from recommender.engine.algorithms.common.user_clusters import UserClustering, predict_ratings
from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Floats, Ints, Mask
from recommender.engine.interactions import Interactions, subject
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Reason

_TOP_LEVEL = 100
_MAX_MEMBERS = 2000  # counted for one list, the most strongly correlated first; bounds its time


@dataclass(frozen=True, eq=False)
class OrderedClusteringScorer(Rater):
    """Pairs a visitor with their most similar customers, as training did for each customer."""

    pearson: PearsonIndex
    pair_count: int  # for each person
    is_member: Mask  # (levels, customers)

    def score(self, query: Query) -> Scores:
        """Scores a product by the summed similarity of those who like it, in all the visitor's clusters."""
        visitor = Interactions.of(subject(query)).liked
        similarity = self.pearson.similarity_to(visitor)
        paired = most_similar(similarity, self.pair_count)
        is_member = self._clusters_of(paired, similarity).any(0)
        # As in the paper, a member whose correlation is negative counts against the products they like.
        members = most_similar(np.abs(similarity) * is_member, _MAX_MEMBERS)
        return self.pearson.users.score_likes(members, similarity[members], Reason.TASTE, visitor.product)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """Predicts each rating from the visitor's highest cluster in which somebody rated the product."""
        similarity = self.pearson.similarity_to(Interactions.of(query.history))
        paired = most_similar(similarity, self.pair_count + 1)
        # A customer from training finds their own row, which is not a pair.
        if len(paired) and np.isclose(similarity[paired[0]], 1):
            paired = paired[1:]
        clusters = self._clusters_of(paired[: self.pair_count], similarity) & (similarity > MIN_SIMILARITY)

        def in_highest_cluster(raters: Ints) -> Mask:
            membership = clusters[:, raters]
            with_raters = membership[membership.any(1)]
            return np.asarray(with_raters[:1].any(0))

        return predict_ratings(self.pearson.users, products, similarity, in_highest_cluster)

    def notes(self) -> dict[str, Any]:
        return {"customers": len(self.pearson.users), "clusters": int(self.is_member.any(1).sum())}

    def _clusters_of(self, paired: Ints, similarity: Floats) -> Mask:
        """Returns (clusters, customers): the members of each cluster of the visitor, highest level first.

        The visitor joins the cluster of each pair, and so does the customer in that pair.
        """
        levels, slot = np.unique(_level(similarity[paired]), return_inverse=True)
        clusters = self.is_member[levels]
        clusters[slot, paired] = True
        return clusters[::-1]


@dataclass(frozen=True, kw_only=True)
class OrderedClustering(UserClustering):
    title = "Ordered clustering"
    good_for = (
        "What people of a similar taste liked, the closest first. A customer can be in many clusters, "
        "which suits shops with ratings and customers with several interests."
    )
    scorer = OrderedClusteringScorer

    def cluster(self, ratings: Sparse, pearson: PearsonIndex) -> OrderedClusteringScorer:
        customer_count = ratings.shape[0]
        pair_count = min(self.mates, customer_count)
        pairs = TopKNeighbours.of_blocks(pearson.pair_blocks(ratings), customer_count, pair_count)
        customers, ranks = np.nonzero(pairs.weight)
        levels = _level(pairs.weight[customers, ranks])

        is_member = np.zeros((_TOP_LEVEL + 1, customer_count), bool)
        is_member[levels, customers] = True
        is_member[levels, pairs.neighbour[customers, ranks]] = True
        return OrderedClusteringScorer(pearson, self.mates, is_member)


def _level(similarity: Floats) -> Ints:
    return np.rint(similarity * _TOP_LEVEL).astype(np.intp)
