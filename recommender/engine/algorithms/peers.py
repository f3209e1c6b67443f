"""Other customers' rows, with no keys: what the user-based methods search for a visitor's like."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.links import with_own_reasons
from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.data import Floats, Ints, Mask
from recommender.engine.interactions import Interactions
from recommender.engine.query import Scores
from recommender.engine.terms import Reason

MOST_PEERS = 50_000  # bounds a model's size, and the time for a list
POSITIVE = 1e-7  # a similarity below this is zero but for rounding

_TIE_BREAK = 1e-9  # for each customer that a product has


def is_peer(opinions: Interactions) -> Mask:
    """The rows of the most recently active customers who have more than one product to offer."""
    size = np.bincount(opinions.customer)
    last = np.full(len(size), -np.inf)
    np.maximum.at(last, opinions.customer, opinions.time)
    several = np.flatnonzero(size > 1)
    return np.isin(opinions.customer, several[np.argsort(-last[several], kind="stable")[:MOST_PEERS]])


def strongest(similarity: Floats, count: int) -> Ints:
    """The positions of the greatest positive values, greatest first."""
    positive = np.flatnonzero(similarity > POSITIVE)
    if len(positive) > count:
        positive = positive[np.argpartition(-similarity[positive], count)[:count]]
    return positive[np.argsort(-similarity[positive], kind="stable")]


@dataclass(frozen=True, eq=False)
class Peers:
    by_product: CSRArrays  # what is compared
    likes: CSRArrays  # by customer: what is recommended

    @classmethod
    def of(
        cls, opinions: Interactions, compared: Floats | float, appeal: Floats | float, products: int
    ) -> Self:
        likes = opinions.matrix(opinions.is_liked * appeal, products)
        likes.eliminate_zeros()
        return cls(CSRArrays.of(opinions.matrix(compared, products).T), CSRArrays.of(likes))

    def __len__(self) -> int:
        return len(self.likes)

    def dot(self, products: Ints, values: Floats) -> Floats:
        """The inner product of a visitor's row with each customer's."""
        return self.by_product.combine(products, values, len(self))

    def liked_by(self, peers: Ints, weights: Floats, reason: Reason, own: Ints) -> Scores:
        """What these customers like, by their summed weight. Of equals, the more popular comes first."""
        total = self.likes.combine(peers, weights, len(self.by_product))
        products = np.flatnonzero(total)
        score = total[products] + _TIE_BREAK * self.by_product.sizes(products)
        return with_own_reasons(Scores.of(products, score, reason), own)
