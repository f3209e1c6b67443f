"""Item-based nearest-neighbour scoring, which item CF, content and their hybrids share."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Rater, Ratings
from recommender.engine.algorithms.common.scores import add_scores, with_own_reasons
from recommender.engine.arrays.top_k import TopKNeighbours
from recommender.engine.data import Floats, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Purpose, Reason


@dataclass(frozen=True, eq=False)
class ItemKNNScorer(Rater):
    """Scores a product by its summed similarity to the products that the visitor likes."""

    neighbours: TopKNeighbours
    reason: Reason
    order_neighbours: TopKNeighbours | None = None  # by shared orders; used for complements

    def score(self, query: Query) -> Scores:
        seeds, weights = interests(query)
        return self.score_seeds(seeds, weights, query.purpose)

    def score_seeds(self, seeds: Ints, weights: Floats, purpose: Purpose) -> Scores:
        """Scores the neighbours of the seed products, each by Σ seed weight · similarity."""
        if purpose is Purpose.COMPLEMENTS and self.order_neighbours:
            products, totals, because = self.order_neighbours.spread(seeds, weights)
            if len(products):
                return Scores.of(products, totals, Reason.TOGETHER, because)

        products, totals, because = self.neighbours.spread(seeds, weights)
        scores = Scores.of(products, totals, self.reason, because)
        if purpose is not Purpose.FOR_YOU:
            return scores
        # This list may repeat the visitor's own products, and each has similarity 1 to itself.
        scores = add_scores(scores, Scores.of(seeds, weights, Reason.OWN))
        return with_own_reasons(scores, seeds)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """Predicts the similarity-weighted mean of the visitor's ratings of each product's neighbours."""
        totals, weights = self.rating_sums(Interactions.of(query.history), products)
        return Ratings(weighted_mean(totals, weights))

    def rating_sums(self, visitor: Interactions, products: Ints) -> tuple[Floats, Floats]:
        """Returns Σ similarity · rating and Σ similarity, over each product's rated neighbours."""
        own_ratings = np.zeros(len(self.neighbours.weight), np.float32)  # (catalogue,), 0 where unrated
        own_ratings[visitor.product] = visitor.rating
        ratings = own_ratings[self.neighbours.neighbour[products]]  # (products, neighbours)
        similarity = self.neighbours.weight[products]
        return (similarity * ratings).sum(1), (similarity * (ratings > 0)).sum(1)


def weighted_mean(totals: Floats, weights: Floats) -> Floats:
    """Returns totals / weights, and NaN where the weight is zero."""
    return np.divide(totals, weights, out=np.full(len(totals), np.nan), where=weights > 0)
