"""How each customer relates to what is on offer. Training and serving share this."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.audiences.histories import CustomerStat, Histories, PairStat, interest
from recommender.engine.data import Floats, Ints, Product
from recommender.engine.items.text_index import TextIndex

_LOOK_ALIKES = 30
_NEIGHBOURS = 40

# The baseline's weights. They are mild, since the trees learn only about the customers that it draws.
_ACTIVITY = 0.5
_OWN = 0.5
_RELATED = 10


@dataclass(frozen=True, eq=False)
class Offer:
    """One product or a whole category, in positions. A new product has look-alikes only."""

    products: Ints
    look_alikes: Ints
    likeness: Floats  # of each look-alike, from 0 to 1
    is_category: bool = False

    @classmethod
    def of_product(cls, position: int, description: Product, text_index: TextIndex) -> Self:
        """`position` is -1 for a product that was added after training."""
        alike, cosine = text_index.like(description, _LOOK_ALIKES)
        is_other = alike != position
        products = [position] if position >= 0 else []
        return cls(np.array(products, np.intp), alike[is_other], cosine[is_other] ** 2)

    @classmethod
    def of_category(cls, products: Ints) -> Self:
        return cls(products, np.empty(0, np.intp), np.empty(0, np.float32), is_category=True)


@dataclass(frozen=True, eq=False)
class Affinity:
    """Every customer's history with an offer. Each array has the shape (PairStat, customers)."""

    own: Floats  # with the offer's own products
    neighbours: Floats  # with the products that the same customers like
    look_alikes: Floats
    histories: Histories
    offer: Offer

    @classmethod
    def of(cls, offer: Offer, histories: Histories) -> Self:
        return cls(
            histories.totals(offer.products),
            histories.totals(*_neighbours_of(offer.products, histories)),
            histories.totals(offer.look_alikes, offer.likeness),
            histories,
            offer,
        )

    def baseline(self) -> Floats:
        """Returns (customers,): a log score that needs no learning, from activity and related history."""
        related = interest(self.neighbours) + interest(self.look_alikes)
        activity = self.histories.customer_stats[CustomerStat.LINES_MEDIUM].astype(np.float32)
        return _ACTIVITY * activity + np.log1p(_OWN * interest(self.own) + _RELATED * related)

    def features(self, customers: Ints) -> Floats:
        """Returns the trees' input, in the shape (features, customers)."""
        stats = self.histories.customer_stats[:, customers].astype(np.float32)
        own = self.own[:, customers]
        neighbours = self.neighbours[:, customers]
        look_alikes = self.look_alikes[:, customers]
        lines = np.exp(stats[CustomerStat.LINES_LONG])
        visits = np.exp(stats[CustomerStat.VISITS_LONG])
        shares = [own[PairStat.BOUGHT] / visits, interest(neighbours) / lines, interest(look_alikes) / lines]

        totals = self.own.sum(1)
        trend = (1 + totals[PairStat.BOUGHT_LATELY]) / (1 + totals[PairStat.BOUGHT])
        depth = (5 + totals[PairStat.BOUGHT]) / (5 + np.count_nonzero(self.own[PairStat.BOUGHT]))
        of_offer = np.array([totals[PairStat.BOUGHT_LATELY], trend, depth, self.offer.is_category])
        for_everyone = np.repeat(of_offer[:, None], len(customers), axis=1)
        return np.vstack([stats, own, neighbours, look_alikes, *shares, for_everyone], dtype=np.float32)


def _neighbours_of(products: Ints, histories: Histories) -> tuple[Ints, Floats]:
    """Returns the strongest neighbours outside these products, with weights that sum to 1."""
    neighbours, weights, _sources = histories.neighbours.spread(products, np.ones(len(products)))
    outside = np.flatnonzero(~np.isin(neighbours, products))
    best = outside[np.argsort(-weights[outside], kind="stable")[:_NEIGHBOURS]]
    squared = weights[best] ** 2
    return neighbours[best], squared / (squared.sum() or 1)
