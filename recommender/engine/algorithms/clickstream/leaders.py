"""Rough leader clustering of customers by their taste in brands."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class LeaderClusters:
    """Overlapping clusters, each led by its first customer.

    In rough set terms, a customer in one cluster is in its lower bound, and a customer in several is in
    their upper bounds only.
    """

    leader_tastes: CSRArrays  # (brands, leaders); each column has length one
    members: CSRArrays  # (leaders, customers): the upper bound, which includes the lower one
    general_threshold: float
    rough_threshold: float

    @classmethod
    def of(cls, tastes: Sparse, general_threshold: float, rough_threshold: float, max_leaders: int) -> Self:
        """Clusters the unit rows of a (customers, brands) matrix in one pass.

        Each customer is compared only with the leaders before them. The loop runs over leaders, not
        customers, which gives the same result in fewer steps. Once there are `max_leaders`, a customer
        who is like none of them joins the nearest.
        """
        from scipy import sparse

        similarity = np.zeros((max_leaders, tastes.shape[0]), np.float32)
        leaders: list[int] = []
        lacks_leader = np.diff(tastes.indptr) > 0
        while lacks_leader.any() and len(leaders) < max_leaders:
            leader = int(lacks_leader.argmax())
            cosines = tastes @ tastes[leader].toarray().ravel()
            similarity[len(leaders), leader:] = cosines[leader:]
            lacks_leader &= similarity[len(leaders)] < general_threshold
            lacks_leader[leader] = False
            leaders.append(leader)

        is_member = _near_best(similarity[: len(leaders)], rough_threshold)
        is_member[:, leaders] = np.eye(len(leaders), dtype=bool)  # a leader is in their own cluster only
        members = CSRArrays.of(sparse.csr_matrix(is_member))
        return cls(CSRArrays.of(tastes[leaders].T), members, general_threshold, rough_threshold)

    def members_for(self, brands: Ints, weights: Floats) -> Ints:
        """Returns the members of the clusters that a visitor joins: none if they would lead a new one."""
        brands, slot = np.unique(brands, return_inverse=True)
        taste = np.bincount(slot, weights)
        similarity = self.leader_tastes.combine(brands, taste / np.linalg.norm(taste), len(self.members))
        has_leader = similarity.max(initial=0) >= self.general_threshold
        joined = np.flatnonzero(_near_best(similarity, self.rough_threshold) & has_leader)
        entries, _ = self.members.entries(joined)
        return self.members.column[entries]

    def notes(self) -> dict[str, int]:
        cluster_counts = np.bincount(self.members.column)
        return {
            "clusters": len(self.members),
            "in_one_cluster": int((cluster_counts == 1).sum()),
            "in_several_clusters": int((cluster_counts > 1).sum()),
        }


def _near_best(similarity: Floats, rough_threshold: float) -> Mask:
    """Marks the best leader and those within the threshold of it. Leaders run along the first axis."""
    return (similarity >= similarity.max(0, initial=0) - rough_threshold) & (similarity > 0)
