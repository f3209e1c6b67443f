"""Clusters as their centres, so that a new point can be assigned with numpy alone."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Floats, Ints

_WARD_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Centroids:
    position: Floats  # (dimensions, clusters)
    offset: Floats  # (clusters,): half of each centre's squared length

    @classmethod
    def of(cls, centres: Floats) -> Self:
        position = np.ascontiguousarray(centres.T, np.float32)
        return cls(position, (position**2).sum(0) / 2)

    @classmethod
    def by_kmeans(cls, points: Floats | Sparse, count: int) -> Self:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        # It warns of fewer distinct points than clusters, and the spare clusters just stay empty.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            kmeans = KMeans(min(count, points.shape[0]), n_init=4, max_iter=50, random_state=0).fit(points)
        return cls.of(kmeans.cluster_centers_)

    @classmethod
    def by_ward(cls, points: Sparse, count: int) -> Self:
        """Clusters by Ward's agglomerative method. That takes quadratic time, so it uses a sample."""
        points = points[np.random.default_rng(0).permutation(points.shape[0])[:_WARD_SAMPLE]]
        labels = _ward_labels(points, count)
        centres = [np.asarray(points[labels == label].mean(0)) for label in np.unique(labels)]
        return cls.of(np.vstack(centres))

    def __len__(self) -> int:
        return len(self.offset)

    def nearest(self, points: Floats | Sparse) -> Ints:
        """Returns each point's cluster. The nearest centre c is the one that maximises x·c − |c|² / 2."""
        return np.argmax(points @ self.position - self.offset, axis=1).astype(np.int32)

    def nearest_to(self, dimensions: Ints, values: Floats) -> int:
        """Returns the cluster of one sparse point, given its non-zero dimensions and their values."""
        return int(np.argmax(values @ self.position[dimensions] - self.offset))


def _ward_labels(points: Sparse, count: int) -> Ints:
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import squareform
    from sklearn.metrics import euclidean_distances

    if points.shape[0] == 1:
        return np.zeros(1, np.int32)
    distances = squareform(euclidean_distances(points), checks=False)
    return fcluster(ward(distances), count, "maxclust")
