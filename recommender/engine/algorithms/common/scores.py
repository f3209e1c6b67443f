"""Steps that several scorers apply to their scores."""

from dataclasses import replace

import numpy as np

from recommender.engine.arrays.top_k import among
from recommender.engine.data import Floats, Ints
from recommender.engine.query import Scores
from recommender.engine.terms import Reason

MIN_SIMILARITY = 1e-7  # a smaller similarity is zero but for rounding


def add_scores(first: Scores, second: Scores) -> Scores:
    """Returns the sum of each product's two scores, with the reason of the greater one."""
    both = Scores.joined([first, second])
    both = both.best(len(both))
    _, greater_rows, slot = np.unique(both.product, return_index=True, return_inverse=True)
    totals = np.bincount(slot, both.score).astype(np.float32)
    return replace(both[greater_rows], score=totals)


def with_own_reasons(scores: Scores, own_products: Ints) -> Scores:
    """Returns the scores with `Reason.OWN` for each product from the visitor's own history."""
    is_own = among(scores.product, own_products)
    reason = np.where(is_own, Reason.OWN.value, scores.reason)
    because = np.where(is_own, -1, scores.because)
    return Scores.of(scores.product, scores.score, reason, because)


def most_similar(similarity: Floats, count: int) -> Ints:
    """Returns the positions of up to `count` of the greatest positive values, greatest first."""
    positions = np.flatnonzero(similarity > MIN_SIMILARITY)
    if len(positions) > count:
        positions = positions[np.argpartition(-similarity[positions], count)[:count]]
    return positions[np.argsort(-similarity[positions], kind="stable")]
