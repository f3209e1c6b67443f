"""Improved naive Bayes: score(x) = P(x) · q^(c/n), with q = Π P(h | x) / P(h) over a history of n products.

Of N customers, n_x like x and n_hx like both. With smoothing m, P(h | x) = (n_hx + m P(h)) / (n_x + m), so

    log score(x) = log P(x) + c · log(m / (n_x + m)) + (c / n) · Σ log(1 + n_hx / (m P(h)))

The sum is zero for a pair that nobody likes, and the rest belongs to x alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from recommender.engine.algorithms.base import Progress, Scorer, Windowed, setting
from recommender.engine.algorithms.common.scores import with_own_reasons
from recommender.engine.arrays.top_k import TopKNeighbours, product_blocks
from recommender.engine.data import Dataset, Floats
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_MAX_HISTORY = 50  # the strongest interests that are asked about
_MAX_PAIRS = 10_000_000


@dataclass(frozen=True, eq=False)
class NaiveBayesScorer(Scorer):
    """Scores, in logarithms, the products that share a customer with the history."""

    prior: Floats  # by product: the terms that belong to it alone
    evidence: TopKNeighbours  # by product of the history: the terms of the sum, times c

    def score(self, query: Query) -> Scores:
        history, _ = interests(query, _MAX_HISTORY)
        shares = np.ones(len(history), np.float32) / len(history)
        product, evidence, because = self.evidence.spread(history, shares)
        scores = Scores.of(product, self.prior[product] + evidence, Reason.LIKELY, because)
        return with_own_reasons(scores, history)


@dataclass(frozen=True, kw_only=True)
class NaiveBayes(Windowed):
    title = "Naive Bayes"
    good_for = (
        "The products that a visitor's history makes most probable. Quick, needs no ratings, and leans "
        "on best sellers where it knows little."
    )
    scorer = NaiveBayesScorer
    needs = (Need.CO_OCCURRENCE,)

    strength: float = setting(
        3.0, "Weight of the history", "Lower favours best sellers; higher is more personal.", low=0.1, high=20
    )
    smoothing: float = setting(
        20.0,
        "Smoothing",
        "A product needs about this many customers before they are trusted.",
        low=0.01,
        high=1e4,
    )
    neighbours: int = setting(300, "Neighbours", "Related products kept for each product.", low=1, high=5000)

    def learn(self, data: Dataset, progress: Progress) -> NaiveBayesScorer:
        size = len(data.products)
        likes = Interactions.of(data.events).liked.matrix(1.0, size)
        fans = np.maximum(np.bincount(likes.indices, minlength=size), 1)
        chance = fans / likes.shape[0]
        width = min(self.neighbours, size, _MAX_PAIRS // size)
        both = TopKNeighbours.of_blocks(product_blocks(likes.T, likes), size, width, diagonal=True)
        evidence = self.strength * np.log1p(
            both.weight / (self.smoothing * chance[:, None]).astype(np.float32)
        )
        prior = np.log(chance) + self.strength * np.log(self.smoothing / (fans + self.smoothing))
        return NaiveBayesScorer(prior.astype(np.float32), replace(both, weight=evidence))
