"""The measures of lists and of predicted ratings."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Floats, Mask
from recommender.engine.terms import NEUTRAL_RATING

_Z95 = 1.96


def hits(lists: Iterable[Sequence[Any]], wanted: Sequence[Iterable[Any]], count: int) -> Mask:
    """Lists × places: whether the product there was wanted. A short list misses in its empty places."""
    found = np.zeros((len(wanted), count), bool)
    for row, (products, right) in enumerate(zip(lists, map(set, wanted), strict=True)):
        found[row, : len(products)] = [product in right for product in products[:count]]
    return found


def accuracy(
    lists: Iterable[Sequence[Any]], wanted: Sequence[Sequence[Any]], count: int
) -> dict[str, Floats]:
    """Precision, recall, F1 and NDCG of each list's first `count` products."""
    found, sizes = hits(lists, wanted, count), np.array([len(right) for right in wanted], int)
    discount = 1 / np.log2(np.arange(count) + 2)
    return {
        "precision": found.sum(1) / count,
        "recall": found.sum(1) / sizes,
        "f1": 2 * found.sum(1) / (count + sizes),
        "ndcg": found @ discount / discount.cumsum()[np.minimum(sizes, count) - 1],
    }


def novelty(listed: Sparse, known: Sparse) -> float:
    """The mean of 1 − cosine between a listed product and a known one, both as rows of unit vectors."""
    return 1 - float((listed @ known.T).sum()) / (listed.shape[0] * known.shape[0])


def diversity(listed: Sparse) -> float:
    """The mean of 1 − cosine over the pairs of listed products, each pair once."""
    return 1 - float((listed @ listed.T).toarray()[np.triu_indices(listed.shape[0], 1)].mean())


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else np.inf


def summary(ndcg: Floats) -> dict[str, float]:
    return {"ndcg": round(float(ndcg.mean()), 4), "error": round(standard_error(ndcg), 4), "cases": len(ndcg)}


def estimate(values: Floats) -> dict[str, float] | None:
    """The mean of values between 0 and 1, and its 95% confidence interval."""
    if not len(values):
        return None
    mean, margin = float(values.mean()), _Z95 * standard_error(values)
    figures = {"mean": mean, "low": max(mean - margin, 0.0), "high": min(mean + margin, 1.0)}
    return {name: round(figure, 4) for name, figure in figures.items()}


def rating_accuracy(true: Floats, predicted: Floats, chance: Floats) -> dict[str, float]:
    """Errors of the ratings, log loss of the chance of "above 3", and precision, recall and F of that."""
    good, said_good, error = true > NEUTRAL_RATING, predicted > NEUTRAL_RATING, predicted - true
    right = (good & said_good).sum()
    figures = {
        "mae": np.abs(error).mean(),
        "rmse": np.sqrt((error**2).mean()),
        "log_loss": -np.log(np.where(good, chance, 1 - chance).clip(1e-6)).mean(),
        "precision": right / max(said_good.sum(), 1),
        "recall": right / max(good.sum(), 1),
        "f": 2 * right / max(good.sum() + said_good.sum(), 1),
    }
    return {name: round(float(figure), 4) for name, figure in figures.items()}
