"""Pearson's r between customers' ratings of the whole catalogue, with the missing ones as zeros."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.common.user_index import UserIndex
from recommender.engine.arrays.top_k import Sparse, product_blocks
from recommender.engine.data import Floats
from recommender.engine.interactions import Interactions

_MIN_VARIATION = 1e-9


@dataclass(frozen=True, eq=False)
class PearsonIndex:
    """Over n products, r(x, y) = (x·y − Σx Σy / n) / (|x − x̄| |y − ȳ|).

    Only x·y depends on the pair. It is zero for customers who share no product, so the work is sparse.
    """

    users: UserIndex
    shift: Floats  # (customers,): Σx / √n
    scale: Floats  # (customers,): 1 / |x − x̄|, or 0 for a row with no variance

    @classmethod
    def of(cls, interactions: Interactions, product_count: int) -> Self:
        _, row = np.unique(interactions.customer, return_inverse=True)
        sums = np.bincount(row, interactions.rating)
        squares = np.bincount(row, interactions.rating**2)
        shift, scale = _shift_and_scale(sums, squares, product_count)
        return cls(UserIndex.of(interactions, interactions.rating, 1.0, product_count), shift, scale)

    def similarity_to(self, visitor: Interactions) -> Floats:
        """Returns (customers,): the visitor's correlation with each customer."""
        ratings = visitor.rating.astype(np.float64)
        product_count = len(self.users.by_product)
        shift, scale = _shift_and_scale(ratings.sum(keepdims=True), ratings @ ratings, product_count)
        covariation = self.users.dot(visitor.product, ratings) - shift * self.shift
        return covariation * (scale * self.scale)

    def pair_blocks(self, ratings: Sparse) -> Iterator[Sparse]:
        """Yields the (customers, customers) correlations in blocks of rows, for pairs who share a product."""
        shift = self.shift.astype(np.float32)
        scale = self.scale.astype(np.float32)
        start = 0
        for block in product_blocks(ratings, ratings.T):
            rows = slice(start, start + block.shape[0])
            row_lengths = np.diff(block.indptr)
            block.data -= np.repeat(shift[rows], row_lengths) * shift.take(block.indices)
            block.data *= np.repeat(scale[rows], row_lengths) * scale.take(block.indices)
            start = rows.stop
            yield block


def _shift_and_scale(sums: np.ndarray, squares: np.ndarray, product_count: int) -> tuple[Floats, Floats]:
    variation = squares - sums**2 / product_count  # |x − x̄|²
    scale = (variation > _MIN_VARIATION) / np.sqrt(np.maximum(variation, _MIN_VARIATION))
    return sums / np.sqrt(product_count), scale
