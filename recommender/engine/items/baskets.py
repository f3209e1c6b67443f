"""The shop's newest orders, and how many different customers have put two things into one of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import Sparse, distinct
from recommender.engine.data import Events, Ints
from recommender.engine.interactions import incidence
from recommender.engine.terms import DAY, Kind

_MAX_LINES = 100  # a longer order says little about any two of its products
_MAX_PAIRS = 10_000_000  # bounds the time that a training spends here


@dataclass(frozen=True, eq=False)
class Baskets:
    """A row for each distinct product of each basket. Baskets are numbered from 0, the newest first."""

    basket: Ints
    product: Ints
    customer: Ints

    @classmethod
    def of(cls, events: Events) -> Self:
        """A basket is an order, or else what a customer bought on one day.

        In a shop that knows no purchases, good ratings stand in for them.
        """
        is_purchase = events.kind == Kind.PURCHASE
        is_line = is_purchase if is_purchase.any() else events.is_outcome
        lines = events[is_line & events.shows_interest][::-1]

        day = (lines.time // DAY).astype(np.int64)
        customer_day = (lines.customer.astype(np.int64) << 24) + day - day.min(initial=0)
        name = np.where(lines.order >= 0, lines.order, -1 - customer_day)
        _, newest_line, basket = np.unique(name, return_index=True, return_inverse=True)
        basket = newest_line.argsort().argsort()[basket]
        _, rows = np.unique(basket << 32 | lines.product, return_index=True)

        sizes = np.bincount(basket[rows])
        is_kept = sizes <= _MAX_LINES
        is_kept &= np.cumsum(is_kept * sizes**2) <= _MAX_PAIRS
        rows = rows[is_kept[basket[rows]]]
        number = is_kept.cumsum() - 1
        return cls(number[basket[rows]], lines.product[rows], lines.customer[rows])

    @property
    def sizes(self) -> Ints:
        """The number of products in each row's basket."""
        return np.bincount(self.basket)[self.basket]

    def customer_counts(self, size: int) -> Ints:
        """Returns (size,): how many different customers have each product in a basket."""
        pairs = distinct(self.customer.astype(np.int64) * size + self.product)
        return np.bincount(pairs % max(size, 1), minlength=size)

    def customers_by_pair(self, label: Ints, size: int) -> Sparse:
        """Returns a (size, size) matrix: how many different customers had two labels in one basket.

        `label` has a number below `size` for each row, such as its product or that product's kind.
        """
        from scipy import sparse

        labels_by_basket = incidence(self.basket, label, size)
        # One row for each customer and label, so that a customer's repeated orders count once.
        buyer = self.customer.astype(np.int64) * size + label
        baskets_by_buyer = incidence(buyer, self.basket, labels_by_basket.shape[0])
        labels_by_buyer = (baskets_by_buyer @ labels_by_basket).sign()
        own_label = distinct(buyer) % size
        buyers_by_label = incidence(np.arange(len(own_label)), own_label, size).T
        counts = sparse.csr_matrix(buyers_by_label @ labels_by_buyer)
        return counts - sparse.diags(counts.diagonal())
