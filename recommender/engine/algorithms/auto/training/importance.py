"""Measures which groups of features a ranker relies on."""

import numpy as np

from recommender.engine.algorithms.auto.features.matrix import LABELS
from recommender.engine.algorithms.auto.ranking.ranker import Ranker
from recommender.engine.algorithms.auto.training.example_file import ExampleFile

_SAMPLE_QUERIES = 500


def permutation_importance(ranker: Ranker, examples: ExampleFile) -> dict[str, float]:
    """Returns, for each label, how much the loss of a query rises when its features are shuffled."""
    random = np.random.default_rng(0)
    sample = next(examples.batches(_SAMPLE_QUERIES, random))
    features = np.ascontiguousarray(sample.features.T)
    shuffled = features[:, random.permutation(features.shape[1])]
    loss = sample.loss(ranker.scores(features))

    importance = {}
    for label in dict.fromkeys(LABELS):
        has_label = np.array(LABELS)[:, None] == label
        shuffled_loss = sample.loss(ranker.scores(np.where(has_label, shuffled, features)))
        importance[label] = max(shuffled_loss - loss, 0) / len(sample.lengths)
    return importance
