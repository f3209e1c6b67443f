"""Pearson's r between customers' ratings of the whole catalogue, with the missing ones as zeros."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.peers import Peers
from recommender.engine.arrays.top_k import Sparse, product_blocks
from recommender.engine.data import Floats
from recommender.engine.interactions import Interactions


@dataclass(frozen=True, eq=False)
class Correlations:
    """Over n products, r(x, y) = (x·y − Σx Σy / n) / (|x − x̄| |y − ȳ|).

    Only x·y depends on the pair, and r is positive only where that is, so the work is sparse.
    """

    peers: Peers
    shift: Floats  # by customer: Σx / √n
    scale: Floats  # by customer: 1 / |x − x̄|, or 0 for a row with no variance

    @classmethod
    def of(cls, opinions: Interactions, products: int) -> Self:
        _, row = np.unique(opinions.customer, return_inverse=True)
        sums = np.bincount(row, opinions.rating), np.bincount(row, opinions.rating**2)
        return cls(Peers.of(opinions, opinions.rating, 1.0, products), *_moments(*sums, products))

    def to(self, visitor: Interactions) -> Floats:
        """The visitor's correlation with each customer."""
        rating = visitor.rating.astype(np.float64)
        shift, scale = _moments(rating.sum(keepdims=True), rating @ rating, len(self.peers.by_product))
        return (self.peers.dot(visitor.product, rating) - shift * self.shift) * (scale * self.scale)

    def pairs(self, ratings: Sparse) -> Iterator[Sparse]:
        """The correlations of all customers who share a product, in blocks of rows."""
        start, shift, scale = 0, self.shift.astype(np.float32), self.scale.astype(np.float32)
        for block in product_blocks(ratings, ratings.T):
            rows, sizes = slice(start, start + block.shape[0]), np.diff(block.indptr)
            block.data -= np.repeat(shift[rows], sizes) * shift.take(block.indices)
            block.data *= np.repeat(scale[rows], sizes) * scale.take(block.indices)
            start = rows.stop
            yield block


def _moments(total: np.ndarray, squares: np.ndarray, products: int) -> tuple[Floats, Floats]:
    variation = squares - total**2 / products
    return total / np.sqrt(products), (variation > 1e-9) / np.sqrt(np.maximum(variation, 1e-9))
