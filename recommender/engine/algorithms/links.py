"""Scoring by the similarity of products, which item CF, content and their hybrids share."""

from dataclasses import dataclass, replace

import numpy as np

from recommender.engine.algorithms.base import Rater, Ratings
from recommender.engine.arrays.top_k import TopKNeighbours, among
from recommender.engine.data import Floats, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Purpose, Reason


@dataclass(frozen=True, eq=False)
class Links(Rater):
    """Ranks products by their summed similarity to those that the person likes."""

    table: TopKNeighbours
    reason: Reason
    in_orders: TopKNeighbours | None = None  # answers for complements, where the shop has orders

    def score(self, query: Query) -> Scores:
        return self.spread(*interests(query), query.purpose)

    def spread(self, products: Ints, weights: Floats, purpose: Purpose) -> Scores:
        if purpose is Purpose.COMPLEMENTS and self.in_orders:
            product, score, because = self.in_orders.spread(products, weights)
            if len(product):
                return Scores.of(product, score, Reason.TOGETHER, because)
        product, score, because = self.table.spread(products, weights)
        scores = Scores.of(product, score, self.reason, because)
        if purpose is Purpose.FOR_YOU:  # a product's similarity to itself is 1
            return with_own_reasons(summed(scores, Scores.of(products, weights, Reason.OWN)), products)
        return scores

    def rate(self, query: Query, products: Ints) -> Ratings:
        return Ratings(weighted_mean(*self.rating_sums(Interactions.of(query.history), products)))

    def rating_sums(self, opinions: Interactions, products: Ints) -> tuple[Floats, Floats]:
        """Over each product's neighbours that the person rated: Σ similarity · rating, and Σ similarity."""
        rating = np.zeros(len(self.table.weight), np.float32)
        rating[opinions.product] = opinions.rating
        ratings, similarity = rating[self.table.neighbour[products]], self.table.weight[products]
        return (similarity * ratings).sum(1), (similarity * (ratings > 0)).sum(1)


def weighted_mean(total: Floats, weight: Floats) -> Floats:
    """NaN where nothing has any weight."""
    return np.divide(total, weight, out=np.full(len(total), np.nan), where=weight > 0)


def summed(first: Scores, second: Scores) -> Scores:
    """Each product's two scores added, with the reason of the greater."""
    both = Scores.joined([first, second])
    both = both.best(len(both))
    _, greater, slot = np.unique(both.product, return_index=True, return_inverse=True)
    best = both[greater]
    return replace(best, score=np.bincount(slot, both.score).astype(np.float32))


def with_own_reasons(scores: Scores, own: Ints) -> Scores:
    """The true reason for a product that the person knows is that they know it."""
    known = among(scores.product, own)
    reason, because = np.where(known, Reason.OWN.value, scores.reason), np.where(known, -1, scores.because)
    return Scores.of(scores.product, scores.score, reason, because)
