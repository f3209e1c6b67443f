"""Compares three classifiers that predict, from a product's views, whether it will be carted or bought."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from recommender.engine.algorithms.clickstream.features import GRID
from recommender.engine.data import Floats, Ints, Mask

_FOLDS = 4
_MAX_EXAMPLES = 20_000
_DEFAULT_PROBABILITY = 0.6  # with too few examples to learn from, a view counts as a mild liking

_CLASSIFIERS = {
    "decision tree": lambda: DecisionTreeClassifier(min_samples_leaf=30, random_state=0),
    "neural network": lambda: MLPClassifier((16,), learning_rate_init=0.02, max_iter=15, random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(30, min_samples_leaf=10, random_state=0),
}
# (cells, features): the bin numbers of each cell of the grid, scaled to lie between 0 and 1.
_CELL_INPUTS = (np.indices(GRID).reshape(len(GRID), -1).T / np.subtract(GRID, 1)).astype(np.float32)


def fit_best_classifier(cells: Ints, labels: Mask) -> tuple[Floats, dict[str, Any]]:
    """Returns the best classifier's probability for each cell of the grid, and notes on the comparison.

    The best is the one with the highest average precision. Accuracy would favour a classifier that
    always says no, since few views end in a purchase.
    """
    sample = np.random.default_rng(0).permutation(len(cells))[:_MAX_EXAMPLES]
    cells, labels = cells[sample], labels[sample]
    if np.bincount(labels, minlength=2).min() < _FOLDS:
        probabilities = np.full(len(_CELL_INPUTS), _DEFAULT_PROBABILITY, np.float32)
        return probabilities, {"classifiers": {}, "winner": None}

    results = {name: _cross_validate(name, cells, labels) for name in _CLASSIFIERS}
    winner = max(results, key=lambda name: results[name]["average_precision"])
    notes = {"classifiers": results, "winner": winner, "converted_share": round(float(labels.mean()), 4)}
    return _fit_probabilities(winner, cells, labels), notes


def _cross_validate(name: str, cells: Ints, labels: Mask) -> dict[str, Any]:
    accuracies, precisions = [], []
    for train, test in StratifiedKFold(_FOLDS).split(cells, labels):
        predicted = _fit_probabilities(name, cells[train], labels[train])[cells[test]]
        accuracies.append(np.mean((predicted > 0.5) == labels[test]))
        precisions.append(average_precision_score(labels[test], predicted))
    return {
        "folds": np.round(accuracies, 4).tolist(),
        "accuracy": round(float(np.mean(accuracies)), 4),
        "average_precision": round(float(np.mean(precisions)), 4),
    }


def _fit_probabilities(name: str, cells: Ints, labels: Mask) -> Floats:
    """Fits the named classifier, and returns its probability for every cell of the grid."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier = _CLASSIFIERS[name]().fit(_CELL_INPUTS[cells], labels)
    return classifier.predict_proba(_CELL_INPUTS)[:, 1].astype(np.float32)
