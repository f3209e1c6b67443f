"""Memory-based nearest neighbours: the other products of customers who share a purchase with this one."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.base import Progress, Scorer, Windowed, setting
from recommender.engine.algorithms.links import summed, with_own_reasons
from recommender.engine.algorithms.peers import is_peer, strongest
from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Events, Floats, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_MOST_NEIGHBOURS = 2000  # beyond that, those who share the most


@dataclass(frozen=True, eq=False)
class Baskets:
    by_customer: CSRArrays
    by_product: CSRArrays

    @classmethod
    def of(cls, bought: Sparse) -> Self:
        return cls(CSRArrays.of(bought), CSRArrays.of(bought.T))

    def plus(self, bought: Sparse) -> Self:
        from scipy import sparse

        old = self.by_customer
        before = sparse.csr_matrix((old.value, old.column, old.bounds), (len(old), bought.shape[1]))
        return self.of(sparse.vstack([before, bought], "csr"))

    def bought_with(self, products: Ints, weights: Floats) -> Scores:
        """How many of these products' buyers bought each product, and one of these that such a buyer has."""
        entries, sizes = self.by_product.entries(products)
        buyers, size = self.by_product.column.take(entries), len(self.by_product)
        shared = np.zeros(len(self.by_customer), np.int32)
        shared[buyers[::-1]] = np.repeat(products, sizes)[::-1]
        closeness: Any = np.bincount(buyers, np.repeat(weights, sizes))
        neighbours = strongest(closeness, _MOST_NEIGHBOURS)[::-1]

        entries, sizes = self.by_customer.entries(neighbours)
        bought, because = self.by_customer.column.take(entries), np.zeros(size, np.int32)
        because[bought] = np.repeat(shared[neighbours], sizes)
        counts = np.bincount(bought)
        found = np.flatnonzero(counts)
        return Scores.of(found, counts[found].astype(np.float32), Reason.CO_BUYERS, because[found])


@dataclass(frozen=True, eq=False)
class Memory(Scorer):
    fitted: Baskets
    fresh: Baskets  # since the fit, and apart from it so that a refresh stores little
    buyers: Ints  # by product, in the whole shop
    by_shop: bool

    def score(self, query: Query) -> Scores:
        products, weights = interests(query)
        scores = self.fitted.bought_with(products, weights)
        if len(self.fresh.by_customer):
            scores = summed(scores, self.fresh.bought_with(products, weights))
        buyers = self.buyers[scores.product].astype(np.float64)
        score = buyers if self.by_shop else scores.score + buyers / (buyers + 1)
        return with_own_reasons(replace(scores, score=score), products)

    def refreshed(self, news: Dataset) -> Self:
        """A returning buyer gets a second row, with all that they have bought, until the next fit."""
        size = len(news.products)
        bought = _baskets(_purchases(Events.joined([news.earlier, news.events])), size)
        buyers = np.bincount(_purchases(news.events).product, minlength=size)
        buyers[: len(self.buyers)] += self.buyers
        return replace(self, fresh=self.fresh.plus(bought), buyers=buyers)

    def notes(self) -> dict[str, Any]:
        return {"customers": len(self.fitted.by_customer)}


@dataclass(frozen=True, kw_only=True)
class NearestNeighbours(Windowed):
    title = "Nearest neighbours"
    good_for = (
        "Best sellers among the customers who bought what this visitor did. It takes in new orders "
        "between trainings, and is a little slower for each list."
    )
    scorer = Memory
    needs = (Need.OUTCOMES, Need.CO_OCCURRENCE)
    reads_earlier = True

    best_sellers: str = setting(
        "neighbours",
        "Best sellers of",
        "Whose purchases order the list: the neighbours', or the whole shop's.",
        choices=("neighbours", "shop"),
    )

    def learn(self, data: Dataset, progress: Progress) -> Memory:
        purchases, size = _purchases(data.events), len(data.products)
        bought, buyers = _baskets(purchases, size), np.bincount(purchases.product, minlength=size)
        return Memory(Baskets.of(bought), Baskets.of(bought[:0]), buyers, self.best_sellers == "shop")


def _purchases(events: Events) -> Interactions:
    """What was rated well, or bought and not rated low."""
    return Interactions.of(events[events.is_outcome | ~events.shows_interest]).liked


def _baskets(purchases: Interactions, size: int) -> Sparse:
    return purchases[is_peer(purchases)].matrix(1.0, size)
