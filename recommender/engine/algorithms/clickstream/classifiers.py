"""The contest of three classifiers to tell, from a product's views, whether it will be carted or bought."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from recommender.engine.algorithms.clickstream.signals import GRID
from recommender.engine.data import Floats, Ints, Mask

_FOLDS = 4
_MOST_EXAMPLES = 20_000
_UNKNOWN = 0.6  # with nothing to learn from, a view is a mild liking

_CLASSIFIERS = {
    "decision tree": lambda: DecisionTreeClassifier(min_samples_leaf=30, random_state=0),
    "neural network": lambda: MLPClassifier((16,), learning_rate_init=0.02, max_iter=15, random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(30, min_samples_leaf=10, random_state=0),
}
_INPUTS = (np.indices(GRID).reshape(len(GRID), -1).T / np.subtract(GRID, 1)).astype(np.float32)  # by cell


def compete(cell: Ints, label: Mask) -> tuple[Floats, dict[str, Any]]:
    """The winner's probability for each cell, and notes on the contest.

    Average precision picks the winner: where few views end in a purchase, "never" is very accurate.
    """
    sample = np.random.default_rng(0).permutation(len(cell))[:_MOST_EXAMPLES]
    cell, label = cell[sample], label[sample]
    if np.bincount(label, minlength=2).min() < _FOLDS:
        return np.full(len(_INPUTS), _UNKNOWN, np.float32), {"classifiers": {}, "winner": None}
    results = {name: _cross_validate(name, cell, label) for name in _CLASSIFIERS}
    winner = max(results, key=lambda name: results[name]["average_precision"])
    notes = {"classifiers": results, "winner": winner, "converted_share": round(float(label.mean()), 4)}
    return _chances(winner, cell, label), notes


def _cross_validate(name: str, cell: Ints, label: Mask) -> dict[str, Any]:
    accuracy, precision = [], []
    for train, test in StratifiedKFold(_FOLDS).split(cell, label):
        chance = _chances(name, cell[train], label[train])[cell[test]]
        accuracy.append(np.mean((chance > 0.5) == label[test]))
        precision.append(average_precision_score(label[test], chance))
    return {
        "folds": np.round(accuracy, 4).tolist(),
        "accuracy": round(float(np.mean(accuracy)), 4),
        "average_precision": round(float(np.mean(precision)), 4),
    }


def _chances(name: str, cell: Ints, label: Mask) -> Floats:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier = _CLASSIFIERS[name]().fit(_INPUTS[cell], label)
    return classifier.predict_proba(_INPUTS)[:, 1].astype(np.float32)
