"""Fits the trees that order candidates. Only fitting imports this, as it needs XGBoost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xgboost

from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.features import FEATURES
from recommender.engine.data import Floats
from recommender.engine.trees import Forest

DEPTH = 5
TREES = 120
NEGATIVES = 32
PARAMS = {"eta": 0.1, "max_bin": 32, "min_child_weight": 3, "reg_lambda": 20, "colsample_bynode": 0.3}


@dataclass(frozen=True, eq=False)
class Example:
    """A lesson's wanted candidates, and a sample of the rest."""

    features: Floats  # by candidate and feature
    gain: Floats
    odds: Floats  # by the fixed blend, times the candidates that this one stands for

    @classmethod
    def sampled(cls, features: Floats, gain: Floats, random: np.random.Generator) -> Self:
        odds = np.exp(Blend.MIX.scores(features))
        appeal = np.sqrt(odds) / np.sqrt(odds).sum() + 1 / len(odds)
        chance = np.minimum(np.where(gain > 0, 1, appeal * (NEGATIVES / 2)), 1, dtype=np.float32)
        kept = random.random(len(gain)) < chance
        return cls(features.T[kept], gain[kept].astype(np.float32), odds[kept] / chance[kept])


def boost(examples: Sequence[Example]) -> tuple[Forest, Floats]:
    """Trees that correct the fixed blend, and each feature's share of their gain.

    They minimise the cross-entropy between each lesson's gains and the softmax of its scores.
    """
    lengths = [len(example.gain) for example in examples]
    starts = np.cumsum([0, *lengths[:-1]])
    gain = np.concatenate([example.gain for example in examples])
    gain /= gain.sum() / len(examples)
    total = np.add.reduceat(gain, starts)
    prior = np.concatenate([example.odds for example in examples])

    def gradients(score: Floats, _: object) -> tuple[Floats, Floats]:
        odds = np.exp(score) * prior
        expected = odds * np.repeat(total / np.add.reduceat(odds, starts), lengths)
        return expected - gain, expected

    settings = {"max_depth": DEPTH, "base_score": 0, **PARAMS}
    features = np.concatenate([example.features for example in examples])
    matrix = xgboost.QuantileDMatrix(features, max_bin=int(PARAMS["max_bin"]))
    booster = xgboost.train(settings, matrix, TREES, obj=gradients)
    gains = booster.get_score(importance_type="total_gain")
    importance = np.array([gains.get(f"f{feature}", 0) for feature in range(FEATURES)])
    return Forest.of(booster, DEPTH), importance / (importance.sum() or 1)
