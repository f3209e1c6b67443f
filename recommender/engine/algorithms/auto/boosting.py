"""Fits the trees that order candidates. Only fitting imports this, as it needs XGBoost."""

import numpy as np
import xgboost

from recommender.engine.algorithms.auto.examples import Examples
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Floats

_DEPTH = 5
_TREES = 100
_BINS = 32
_PARAMS = {"eta": 0.12, "min_child_weight": 3, "reg_lambda": 20, "colsample_bynode": 0.3}


def boost(examples: Examples, prior: Floats) -> tuple[Forest, Floats]:
    """Trees that correct the prior scores, and each feature's share of their gain."""

    def gradients(score: Floats, _: object) -> tuple[Floats, Floats]:
        expected = examples.expected(prior + score)
        return expected - examples.gain, expected

    settings = {"max_depth": _DEPTH, "max_bin": _BINS, "base_score": 0, "nthread": 1, **_PARAMS}
    booster = xgboost.train(
        settings, xgboost.QuantileDMatrix(examples.features, max_bin=_BINS, nthread=1), _TREES, obj=gradients
    )
    gains = booster.get_score(importance_type="total_gain")
    importance = np.array([gains.get(f"f{feature}", 0) for feature in range(examples.features.shape[1])])
    return Forest.of(booster, _DEPTH), importance / (importance.sum() or 1)
