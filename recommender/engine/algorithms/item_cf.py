"""Item-based collaborative filtering: products are similar when the same customers like them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recommender.engine.algorithms.base import Progress, Windowed, setting
from recommender.engine.algorithms.common.item_knn import ItemKNNScorer
from recommender.engine.arrays.top_k import TopKNeighbours, distinct
from recommender.engine.data import Dataset, Events, Floats, Ints
from recommender.engine.interactions import Interactions, incidence
from recommender.engine.terms import DAY, Kind, Need, Reason

_DAMPING = 0.75  # each of a customer's n likes weighs n ** -_DAMPING
_SHRINKAGE = 5  # likes added to each product, so that one shared customer is not a perfect match
_MAX_HALF_LIVES = 20  # keeps the oldest weights above zero


@dataclass(frozen=True, kw_only=True)
class ItemBased(Windowed):
    """The settings and the similarity that item CF shares with its hybrids."""

    needs: ClassVar[tuple[Need, ...]] = (Need.CO_OCCURRENCE,)

    neighbours: int = setting(30, "Neighbours", "Similar products kept for each product.", low=1, high=1000)
    weighted: bool = setting(
        True,
        "Weigh the evidence",
        "Bulk buyers, old sales and single coincidences count less. Off, it is the plain cosine.",
    )

    def fit_collaborative(self, data: Dataset) -> ItemKNNScorer:
        """Finds each product's neighbours by shared customers and, for complements, by shared orders."""
        product_count = len(data.products)
        interactions, row = Interactions.with_rows(data.events)
        by_customers = self.neighbours_by_customers(interactions, product_count)

        lines = _order_lines(data.events[interactions.is_liked[row]])
        if len(lines) == len(distinct(lines.order)):  # no order has two products
            return ItemKNNScorer(by_customers, Reason.FOLLOWS)
        # A customer has one vote for a product, which their orders of it share.
        _, pair, orders = np.unique(lines.customer_product_pairs(), return_inverse=True, return_counts=True)
        votes = 1 / orders[pair]
        by_orders = self._cosine_neighbours(lines.order, lines.product, lines.time, product_count, votes)
        return ItemKNNScorer(by_customers, Reason.FOLLOWS, by_orders)

    def neighbours_by_customers(self, interactions: Interactions, product_count: int) -> TopKNeighbours:
        likes = interactions.liked
        return self._cosine_neighbours(likes.customer, likes.product, likes.time, product_count)

    def _cosine_neighbours(
        self, owner: Ints, product: Ints, time: Floats, product_count: int, votes: Floats | float = 1.0
    ) -> TopKNeighbours:
        """Ranks by |A ∩ B| / √(|A| · |B|), for the sets of owners (customers or orders) of two products."""
        if self.weighted:
            weights = _interaction_weights(owner, time) * votes
            set_sizes = np.bincount(product, weights) + _SHRINKAGE
        else:
            weights = np.ones(len(owner))
            set_sizes = np.bincount(product, weights)
        scaled = incidence(owner, product, product_count, np.sqrt(weights / set_sizes[product]))
        return TopKNeighbours.of_product(scaled.T, scaled, min(self.neighbours, product_count))


@dataclass(frozen=True, kw_only=True)
class ItemCF(ItemBased):
    title = "Item-based collaborative filtering"
    good_for = (
        "The classic “customers who liked this also liked”. Quick, and dependable once most products "
        "have had a few buyers."
    )
    scorer = ItemKNNScorer

    def learn(self, data: Dataset, progress: Progress) -> ItemKNNScorer:
        return self.fit_collaborative(data)


def _interaction_weights(owner: Ints, time: Floats) -> Floats:
    """Returns weights with a mean of 1, which fall with the owner's number of products and with age."""
    age = time.max() - time
    half_life = max(np.median(age), DAY)
    recency = 0.5 ** np.minimum(age / half_life, _MAX_HALF_LIVES)
    weights = np.bincount(owner)[owner] ** -_DAMPING * recency
    return weights / weights.mean()


def _order_lines(events: Events) -> Events:
    """Returns one purchase for each product of each order."""
    lines = events[(events.kind == Kind.PURCHASE) & (events.order >= 0)]
    _, first_rows = np.unique(lines.order.astype(np.int64) << 32 | lines.product, return_index=True)
    return lines[first_rows]
