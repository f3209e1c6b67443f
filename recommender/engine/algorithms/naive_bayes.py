"""Improved naive Bayes: score(x) = P(x) · q^(c/n), with q = Π P(h | x) / P(h) over a history of n products.

Of N customers, n_x like x and n_hx like both. With smoothing m, P(h | x) = (n_hx + m P(h)) / (n_x + m), so

    log score(x) = log P(x) + c · log(m / (n_x + m)) + (c / n) · Σ log(1 + n_hx / (m P(h)))

A term of the sum is zero for a pair that nobody likes, so the model is the sparse matrix of n_hx.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from recommender.engine.algorithms.base import Progress, Scorer, Windowed, setting
from recommender.engine.algorithms.common.scores import with_own_reasons
from recommender.engine.arrays.csr import CSRArrays
from recommender.engine.arrays.top_k import Sparse, largest_in_groups, product_blocks, product_row_bounds
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import NO_SCORES, Query, Scores
from recommender.engine.terms import Need, Reason

_MAX_HISTORY = 50  # products of the history that count, the strongest interests first
_MAX_PAIRS = 10_000_000  # in the whole model, at 8 bytes each or fewer


@dataclass(frozen=True, eq=False)
class NaiveBayesScorer(Scorer):
    """Scores, in logarithms, the products that share a customer with the history."""

    log_prior: Floats  # (products,): the two terms that depend on x alone
    pair_counts: CSRArrays  # (products, products): n_hx, with a row for each h
    pseudo_counts: Floats  # (products,): m P(h)
    strength: float  # c

    def score(self, query: Query) -> Scores:
        history, _ = interests(query, _MAX_HISTORY)
        entries, row_lengths = self.pair_counts.entries(history)
        if not len(entries):
            return NO_SCORES
        columns = self.pair_counts.column.take(entries).astype(np.intp)
        counts = self.pair_counts.value.take(entries)
        terms = np.log1p(counts / np.repeat(self.pseudo_counts[history], row_lengths))
        sums = np.bincount(columns, terms)
        products = np.flatnonzero(sums)
        log_scores = self.log_prior[products] + self.strength / len(history) * sums[products]

        largest_terms = largest_in_groups(columns, terms, len(sums))[products]
        because = np.repeat(history, row_lengths)[largest_terms]
        return with_own_reasons(Scores.of(products, log_scores, Reason.LIKELY, because), history)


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
    neighbours: int = setting(2000, "Neighbours", "Related products kept for each product.", low=1, high=5000)

    def learn(self, data: Dataset, progress: Progress) -> NaiveBayesScorer:
        size = len(data.products)
        likes = Interactions.of(data.events).liked.matrix(1.0, size)
        like_counts = np.maximum(np.bincount(likes.indices, minlength=size), 1)
        probability = like_counts / likes.shape[0]
        log_prior = np.log(probability) + self.strength * np.log(
            self.smoothing / (like_counts + self.smoothing)
        )
        return NaiveBayesScorer(
            log_prior=log_prior.astype(np.float32),
            pair_counts=_count_pairs(likes, self.neighbours),
            pseudo_counts=(self.smoothing * probability).astype(np.float32),
            strength=self.strength,
        )


def _count_pairs(likes: Sparse, neighbours: int) -> CSRArrays:
    """Returns how many customers like each pair of products. A long row keeps its largest counts."""
    customer_count, product_count = likes.shape
    by_product = likes.T.tocsr()
    row_limit = _row_limit(product_row_bounds(by_product, likes), neighbours)
    column_type = np.min_scalar_type(product_count)
    count_type = np.min_scalar_type(customer_count)

    columns, counts = [], []
    for block in product_blocks(by_product, likes):
        for start, end in pairwise(block.indptr):
            kept = np.arange(start, end)
            if len(kept) > row_limit:
                kept = start + np.argpartition(-block.data[start:end], row_limit)[:row_limit]
            columns.append(block.indices[kept].astype(column_type))
            counts.append(block.data[kept].astype(count_type))
    bounds = np.cumsum([0, *map(len, columns)])
    return CSRArrays(bounds, np.concatenate(columns), np.concatenate(counts))


def _row_limit(row_lengths: Ints, neighbours: int) -> int:
    """Returns the longest row, up to `neighbours`, with which the model stays within `_MAX_PAIRS`."""
    limit = neighbours
    while limit > 1 and np.minimum(row_lengths, limit).sum() > _MAX_PAIRS:
        limit = limit * 9 // 10
    return limit
