"""Rough leader clustering of customers by their taste in brands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Floats, Ints, Mask, Product

MOST_LEADERS = 200  # after that, a customer who is like none of them joins the nearest


def brands_of(products: Sequence[Product]) -> Ints:
    """A number for each product's brand, or for its narrowest category if it has none, or else -1."""
    numbers: dict[str, int] = {}
    names = (product.brand or "".join(product.categories[-1:]) for product in products)
    return np.array(
        [numbers.setdefault(name.casefold(), len(numbers)) if name else -1 for name in names], np.int32
    )


@dataclass(frozen=True, eq=False)
class Leaders:
    """A customer in one cluster is in its lower bound; one in several is in their upper bounds only."""

    by_brand: CSRArrays  # the leaders' tastes, each of length one
    members: CSRArrays  # by leader: the upper bound, which holds the lower one
    general: float
    rough: float

    @classmethod
    def of(cls, tastes: Sparse, general: float, rough: float) -> Self:
        """Clusters rows of length one in one pass, in which each meets only the leaders before it.

        The loop runs over leaders rather than customers, with the same result.
        """
        from scipy import sparse

        customers = tastes.shape[0]
        similarity = np.zeros((MOST_LEADERS, customers), np.float32)
        leaders: list[int] = []
        unled = np.diff(tastes.indptr) > 0
        while unled.any() and len(leaders) < MOST_LEADERS:
            leader = int(unled.argmax())
            similarity[len(leaders), leader:] = (tastes @ tastes[leader].toarray().ravel())[leader:]
            unled &= similarity[len(leaders)] < general
            unled[leader] = False
            leaders.append(leader)
        joins = _joins(similarity[: len(leaders)], rough)
        joins[:, leaders] = np.eye(len(leaders), dtype=bool)
        return cls(CSRArrays.of(tastes[leaders].T), CSRArrays.of(sparse.csr_matrix(joins)), general, rough)

    def mates(self, brands: Ints, weights: Floats) -> Ints:
        """The members of the clusters that a visitor joins: none, if they would lead one of their own."""
        brands, slot = np.unique(brands, return_inverse=True)
        taste = np.bincount(slot, weights)
        similarity = self.by_brand.combine(brands, taste / np.linalg.norm(taste), len(self.members))
        is_led = similarity.max(initial=0) >= self.general
        joined = np.flatnonzero(_joins(similarity, self.rough) & is_led)
        return self.members.column[self.members.entries(joined)[0]]

    def notes(self) -> dict[str, int]:
        clusters = np.bincount(self.members.column)
        lower, upper = int((clusters == 1).sum()), int((clusters > 1).sum())
        return {"clusters": len(self.members), "in_one_cluster": lower, "in_several_clusters": upper}


def _joins(similarity: Floats, rough: float) -> Mask:
    """Along the first axis: the best leader, and those within the rough threshold of it."""
    return (similarity >= similarity.max(0, initial=0) - rough) & (similarity > 0)
