"""Lets products with equal scores take turns."""

import numpy as np

from recommender.engine.data import Ints
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY

_TOLERANCE = 1e-6  # relative; scores that differ only by rounding are equal
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # times 2**64, as in Fibonacci hashing


def taking_turns(scores: Scores, query: Query) -> Scores:
    """Shuffles each run of equal products, in a way that depends on the day and on what the list is about.

    So a reload changes nothing, and other pages and days show the others.
    """
    if len(scores) < 2:
        return scores
    is_lower = scores.score[:-1] - scores.score[1:] > _TOLERANCE * np.abs(scores.score[1:])
    if is_lower.all():
        return scores
    run = np.concatenate([[0], is_lower.cumsum()])
    subject = query.context if len(query.context) else query.history.product[query.history.shows_interest]
    seed = hash((int(query.now // DAY), frozenset(subject.tolist()))) % 2**64
    return scores[np.lexsort((_scrambled(scores.product, seed), run))]


def _scrambled(products: Ints, seed: int) -> Ints:
    mixed = (products.astype(np.uint64) + np.uint64(seed)) * _GOLDEN_RATIO
    return (mixed ^ mixed >> np.uint64(32)) * _GOLDEN_RATIO
