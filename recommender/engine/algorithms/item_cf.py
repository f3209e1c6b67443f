"""Item-based collaborative filtering: products are similar when the same customers like them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recommender.engine.algorithms.base import Progress, Windowed, setting
from recommender.engine.algorithms.links import Links
from recommender.engine.arrays.top_k import TopKNeighbours, distinct
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, incidence
from recommender.engine.terms import DAY, Kind, Need, Reason

_DAMPING = 0.75  # one of a customer's n likes weighs n ** -_DAMPING
_SHRINKAGE = 5  # likes added to each product, so that one shared customer is no perfect match


@dataclass(frozen=True, kw_only=True)
class Collaborative(Windowed):
    """What item CF and its hybrids have in common."""

    needs: ClassVar[tuple[Need, ...]] = (Need.CO_OCCURRENCE,)

    neighbours: int = setting(30, "Neighbours", "Similar products kept for each product.", low=1, high=1000)
    weighted: bool = setting(
        True,
        "Weigh the evidence",
        "Bulk buyers, old sales and single coincidences count less. Off, it is the plain cosine.",
    )

    def links(self, data: Dataset) -> Links:
        events, size = data.events, len(data.products)
        opinions, row = Interactions.with_rows(events)
        table = self.table(opinions, size)
        lines = events[(events.kind == Kind.PURCHASE) & (events.order >= 0) & opinions.is_liked[row]]
        orders, lines = distinct(lines.order), lines[_firsts(lines.order, lines.product)]
        if len(lines) == len(orders):
            return Links(table, Reason.FOLLOWS)
        return Links(table, Reason.FOLLOWS, self._cosines(lines.order, lines.product, lines.time, size))

    def table(self, opinions: Interactions, size: int) -> TopKNeighbours:
        likes = opinions.liked
        return self._cosines(likes.customer, likes.product, likes.time, size)

    def _cosines(self, owner: Ints, product: Ints, time: Floats, size: int) -> TopKNeighbours:
        """|A ∩ B| / √(|A| · |B|), for the sets of customers or orders that hold two products."""
        weight = _evidence(owner, time) if self.weighted else np.ones(len(owner))
        total = np.bincount(product, weight) + _SHRINKAGE * self.weighted
        scaled = incidence(owner, product, size, np.sqrt(weight / total[product]))
        return TopKNeighbours.of_product(scaled.T, scaled, min(self.neighbours, size))


@dataclass(frozen=True, kw_only=True)
class ItemCF(Collaborative):
    title = "Item-based collaborative filtering"
    good_for = (
        "The classic “customers who liked this also liked”. Quick, and dependable once most products "
        "have had a few buyers."
    )
    scorer = Links

    def learn(self, data: Dataset, progress: Progress) -> Links:
        return self.links(data)


def _evidence(owner: Ints, time: Floats) -> Floats:
    """Weights around 1. The median age is the half-life."""
    age = time.max() - time
    weight = np.bincount(owner)[owner] ** -_DAMPING * 0.5 ** np.minimum(age / max(np.median(age), DAY), 20)
    return weight / weight.mean()


def _firsts(order: Ints, product: Ints) -> Ints:
    return np.unique(order.astype(np.int64) << 32 | product, return_index=True)[1]
