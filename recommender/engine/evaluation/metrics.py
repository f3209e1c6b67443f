"""Metrics for ranked lists and for predicted ratings."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Floats, Ints, Mask
from recommender.engine.terms import NEUTRAL_RATING

_Z95 = 1.96


def hits(lists: Iterable[Sequence[Any]], wanted: Sequence[Iterable[Any]], count: int) -> Mask:
    """Returns (lists, count): whether each position holds a wanted product. An empty position is a miss."""
    is_hit = np.zeros((len(wanted), count), bool)
    for row, (products, relevant) in enumerate(zip(lists, map(set, wanted), strict=True)):
        is_hit[row, : len(products)] = [product in relevant for product in products[:count]]
    return is_hit


def ndcg(is_hit: Mask, wanted_counts: Ints | int, count: int = 10) -> Floats:
    """Returns the NDCG@count of one list, or of each of several, with binary relevance.

    `is_hit` is (positions,) or (lists, positions), best first. `wanted_counts` is the number of relevant
    products for each list, whether listed or not, and is at least 1.
    """
    ideal = np.arange(count) < np.asarray(wanted_counts)[..., None]
    return dcg(is_hit, count) / dcg(ideal, count)


def dcg(gains: Floats | Mask, count: int = 10) -> Floats:
    """Returns the discounted cumulative gain of the first `count` positions, which are the last axis."""
    gains = gains[..., :count]
    return gains @ (1 / np.log2(np.arange(gains.shape[-1]) + 2))


def accuracy(
    lists: Iterable[Sequence[Any]], wanted: Sequence[Sequence[Any]], count: int
) -> dict[str, Floats]:
    """Returns the precision, recall, F1 and NDCG of each list's first `count` products."""
    is_hit = hits(lists, wanted, count)
    hit_counts = is_hit.sum(1)
    wanted_counts = np.array([len(relevant) for relevant in wanted], int)
    return {
        "precision": hit_counts / count,
        "recall": hit_counts / wanted_counts,
        "f1": 2 * hit_counts / (count + wanted_counts),
        "ndcg": ndcg(is_hit, wanted_counts, count),
    }


def novelty(listed: Sparse, known: Sparse) -> float:
    """Returns the mean of 1 − cosine between a listed and a known product. Both are rows of unit vectors."""
    pair_count = listed.shape[0] * known.shape[0]
    return 1 - float((listed @ known.T).sum()) / pair_count


def diversity(listed: Sparse) -> float:
    """Returns the mean of 1 − cosine over the pairs of listed products, each pair once."""
    cosines = (listed @ listed.T).toarray()
    return 1 - float(cosines[np.triu_indices(len(cosines), 1)].mean())


def standard_error(values: Floats) -> float:
    """Returns the standard error of the mean, which is infinite for fewer than two values."""
    if len(values) < 2:
        return np.inf
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def summary(ndcgs: Floats) -> dict[str, float]:
    """Returns the mean NDCG, its standard error and the number of queries, as a model's notes hold them."""
    return {
        "ndcg": round(float(ndcgs.mean()), 4),
        "error": round(standard_error(ndcgs), 4),
        "cases": len(ndcgs),
    }


def estimate(values: Floats) -> dict[str, float] | None:
    """Returns the mean of values between 0 and 1 with its 95% confidence interval, or None for no values."""
    if not len(values):
        return None
    mean = float(values.mean())
    margin = _Z95 * standard_error(values)
    return _rounded({"mean": mean, "low": max(mean - margin, 0.0), "high": min(mean + margin, 1.0)})


def rating_accuracy(true: Floats, predicted: Floats, chance: Floats) -> dict[str, float]:
    """Returns MAE and RMSE, and the log loss, precision, recall and F of the class "above 3".

    `chance` is the predicted probability of that class.
    """
    error = predicted - true
    is_positive = true > NEUTRAL_RATING
    predicted_positive = predicted > NEUTRAL_RATING
    true_positives = (is_positive & predicted_positive).sum()
    likelihood = np.where(is_positive, chance, 1 - chance)
    return _rounded(
        {
            "mae": np.abs(error).mean(),
            "rmse": np.sqrt((error**2).mean()),
            "log_loss": -np.log(likelihood.clip(1e-6)).mean(),
            "precision": true_positives / max(predicted_positive.sum(), 1),
            "recall": true_positives / max(is_positive.sum(), 1),
            "f": 2 * true_positives / max(is_positive.sum() + predicted_positive.sum(), 1),
        }
    )


def _rounded(figures: dict[str, Any]) -> dict[str, float]:
    return {name: round(float(figure), 4) for name, figure in figures.items()}
