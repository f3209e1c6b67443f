"""Fits gradient-boosted trees to the softmax loss."""

import numpy as np
import xgboost

from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Floats

_TREES = 100
_DEPTH = 5
_BINS = 32
_PARAMETERS = {
    "max_depth": _DEPTH,
    "max_bin": _BINS,
    "eta": 0.12,
    "min_child_weight": 3,
    "reg_lambda": 20,
    "colsample_bynode": 0.3,
    "base_score": 0,
    "nthread": 1,
}


def fit_trees(examples: Examples, base_scores: Floats) -> tuple[Forest, Floats]:
    """Returns trees whose output corrects `base_scores`, and each feature's share of their split gain."""

    def gradient_and_hessian(correction: Floats, _: object) -> tuple[Floats, Floats]:
        expected = examples.expected_gain(base_scores + correction)
        return expected - examples.gain, expected

    matrix = xgboost.QuantileDMatrix(examples.features, max_bin=_BINS, nthread=1)
    booster = xgboost.train(_PARAMETERS, matrix, _TREES, obj=gradient_and_hessian)
    gains = booster.get_score(importance_type="total_gain")
    importance = np.array([gains.get(f"f{feature}", 0) for feature in range(examples.features.shape[1])])
    return Forest.of(booster, _DEPTH), importance / (importance.sum() or 1)
