"""K-means clusters of customers: the first baseline of the ordered clustering paper."""

from dataclasses import dataclass
from functools import partial

from recommender.engine.algorithms.base import setting
from recommender.engine.algorithms.common.pearson import PearsonIndex
from recommender.engine.algorithms.common.user_clusters import PartitionScorer, UserClustering
from recommender.engine.arrays.centroids import Centroids
from recommender.engine.arrays.top_k import Sparse


@dataclass(frozen=True, kw_only=True)
class KMeansUsers(UserClustering):
    title = "K-means clusters of customers"
    good_for = "What similar people in the visitor's one cluster liked. A baseline for ordered clustering."
    scorer = PartitionScorer

    clusters: int = setting(15, "Clusters", "How many groups to divide the customers into.", low=1, high=200)

    def cluster(self, ratings: Sparse, pearson: PearsonIndex) -> PartitionScorer:
        find_centres = partial(Centroids.by_kmeans, count=self.clusters)
        return PartitionScorer.of(ratings, pearson, self.mates, find_centres)
