"""The customers × products matrix that the user-based methods search. It holds no customer keys."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.common.scores import with_own_reasons
from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.data import Floats, Ints, Mask
from recommender.engine.interactions import Interactions
from recommender.engine.query import Scores
from recommender.engine.terms import Reason

MAX_CUSTOMERS = 50_000  # bounds a model's size, and the time for a list

_TIE_BREAK = 1e-9  # added for each customer that a product has


def is_indexed(interactions: Interactions) -> Mask:
    """Returns which rows belong to the most recently active customers with two products or more."""
    product_counts = np.bincount(interactions.customer)
    last_active = np.full(len(product_counts), -np.inf)
    np.maximum.at(last_active, interactions.customer, interactions.time)
    eligible = np.flatnonzero(product_counts > 1)
    latest_first = eligible[np.argsort(-last_active[eligible], kind="stable")]
    return np.isin(interactions.customer, latest_first[:MAX_CUSTOMERS])


@dataclass(frozen=True, eq=False)
class UserIndex:
    by_product: CSRArrays  # (products, customers): the values that similarity is computed from
    likes: CSRArrays  # (customers, products): the weight with which a customer recommends a product

    @classmethod
    def of(
        cls, interactions: Interactions, values: Floats, like_weights: Floats | float, product_count: int
    ) -> Self:
        """Builds the index. `values` and `like_weights` have one entry for each interaction."""
        likes = interactions.matrix(interactions.is_liked * like_weights, product_count)
        likes.eliminate_zeros()
        by_product = interactions.matrix(values, product_count).T
        return cls(CSRArrays.of(by_product), CSRArrays.of(likes))

    def __len__(self) -> int:
        return len(self.likes)

    def dot(self, products: Ints, values: Floats) -> Floats:
        """Returns (customers,): the inner product of a visitor's sparse row with each customer's."""
        return self.by_product.combine(products, values, len(self))

    def score_likes(self, customers: Ints, weights: Floats, reason: Reason, own_products: Ints) -> Scores:
        """Scores a product by the summed weight of those who like it. Popularity breaks ties."""
        totals = self.likes.combine(customers, weights, len(self.by_product))
        products = np.flatnonzero(totals > 0)
        score = totals[products] + _TIE_BREAK * self.by_product.sizes(products)
        return with_own_reasons(Scores.of(products, score, reason), own_products)
