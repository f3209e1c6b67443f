"""Memory-based nearest neighbours: the other products of customers who share a purchase with this one."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.base import Progress, Scorer, Windowed, setting
from recommender.engine.algorithms.common.scores import add_scores, most_similar, with_own_reasons
from recommender.engine.algorithms.common.user_index import is_indexed
from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Events, Floats, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_MAX_NEIGHBOURS = 2000  # of more, those who share the most with the visitor are kept


@dataclass(frozen=True, eq=False)
class PurchaseIndex:
    """Who bought what, indexed in both directions."""

    by_customer: CSRArrays  # (customers, products)
    by_product: CSRArrays  # (products, customers)

    @classmethod
    def of(cls, purchases: Sparse) -> Self:
        return cls(CSRArrays.of(purchases), CSRArrays.of(purchases.T))

    def with_rows(self, purchases: Sparse) -> Self:
        """Returns an index with these customers added. They may have bought new products."""
        from scipy import sparse

        old = self.by_customer
        old_rows = sparse.csr_matrix((old.value, old.column, old.bounds), (len(old), purchases.shape[1]))
        return self.of(sparse.vstack([old_rows, purchases], "csr"))

    def co_purchases(self, seeds: Ints, weights: Floats) -> Scores:
        """Scores a product by how many buyers of the seed products bought it. Seeds come strongest first."""
        entries, buyer_counts = self.by_product.entries(seeds)
        buyers = self.by_product.column.take(entries)
        overlap: Any = np.bincount(buyers, np.repeat(weights, buyer_counts))

        # Of several assignments to one element the last holds, so both arrays are written in reverse:
        # a product's reason names the strongest seed of its closest buyer.
        shared_seed = np.zeros(len(self.by_customer), np.int32)
        shared_seed[buyers[::-1]] = np.repeat(seeds, buyer_counts)[::-1]
        neighbours = most_similar(overlap, _MAX_NEIGHBOURS)[::-1]
        entries, purchase_counts = self.by_customer.entries(neighbours)
        bought = self.by_customer.column.take(entries)
        because = np.zeros(len(self.by_product), np.int32)
        because[bought] = np.repeat(shared_seed[neighbours], purchase_counts)

        counts = np.bincount(bought)
        products = np.flatnonzero(counts)
        return Scores.of(products, counts[products].astype(np.float32), Reason.CO_BUYERS, because[products])


@dataclass(frozen=True, eq=False)
class NearestNeighboursScorer(Scorer):
    fitted: PurchaseIndex
    since_fit: PurchaseIndex  # kept apart, so that a refresh has little to store
    buyer_counts: Ints  # (products,), in the whole shop
    ranks_by_shop_sales: bool

    def score(self, query: Query) -> Scores:
        seeds, weights = interests(query)
        scores = self.fitted.co_purchases(seeds, weights)
        if len(self.since_fit.by_customer):
            scores = add_scores(scores, self.since_fit.co_purchases(seeds, weights))
        buyer_counts = self.buyer_counts[scores.product].astype(np.float64)
        if self.ranks_by_shop_sales:
            score = buyer_counts
        else:
            tie_break = buyer_counts / (buyer_counts + 1)  # always below 1
            score = scores.score + tie_break
        return with_own_reasons(replace(scores, score=score), seeds)

    def refreshed(self, news: Dataset) -> Self:
        """Adds a row for each new buyer. A returning one has two rows until the next fit."""
        size = len(news.products)
        purchases = _purchases(Events.joined([news.earlier, news.events]))
        since_fit = self.since_fit.with_rows(_purchase_matrix(purchases, size))
        buyer_counts = np.bincount(_purchases(news.events).product, minlength=size)
        buyer_counts[: len(self.buyer_counts)] += self.buyer_counts
        return replace(self, since_fit=since_fit, buyer_counts=buyer_counts)

    def notes(self) -> dict[str, Any]:
        return {"customers": len(self.fitted.by_customer)}


@dataclass(frozen=True, kw_only=True)
class NearestNeighbours(Windowed):
    title = "Nearest neighbours"
    good_for = (
        "Best sellers among the customers who bought what this visitor did. It takes in new orders "
        "between trainings, and is a little slower for each list."
    )
    scorer = NearestNeighboursScorer
    needs = (Need.OUTCOMES, Need.CO_OCCURRENCE)

    best_sellers: str = setting(
        "neighbours",
        "Best sellers of",
        "Whose purchases order the list: the neighbours', or the whole shop's.",
        choices=("neighbours", "shop"),
    )

    def learn(self, data: Dataset, progress: Progress) -> NearestNeighboursScorer:
        size = len(data.products)
        purchases = _purchases(data.events)
        matrix = _purchase_matrix(purchases, size)
        return NearestNeighboursScorer(
            fitted=PurchaseIndex.of(matrix),
            since_fit=PurchaseIndex.of(matrix[:0]),
            buyer_counts=np.bincount(purchases.product, minlength=size),
            ranks_by_shop_sales=self.best_sellers == "shop",
        )


def _purchases(events: Events) -> Interactions:
    """Returns what was rated well, or bought and not rated low."""
    return Interactions.of(events[events.is_outcome | ~events.shows_interest]).liked


def _purchase_matrix(purchases: Interactions, size: int) -> Sparse:
    return purchases[is_indexed(purchases)].matrix(1.0, size)
