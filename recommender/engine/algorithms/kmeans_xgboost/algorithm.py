"""Trains an XGBoost classifier of ratings on customer segments, product groups and the utility matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import MissingDataError, Progress, Windowed, setting
from recommender.engine.algorithms.kmeans_xgboost.examples import (
    NEGATIVE_CLASS,
    hold_out_latest,
    training_rows,
    with_cold_products,
)
from recommender.engine.algorithms.kmeans_xgboost.features import FeatureBuilder, name_neighbours
from recommender.engine.algorithms.kmeans_xgboost.scorer import KMeansXGBoostScorer
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions
from recommender.engine.segments.customers import Segments
from recommender.engine.terms import NEUTRAL_RATING, Need

_FOLDS = 3
_GRID = {"max_depth": [4, 6, 8], "learning_rate": [0.05, 0.11], "min_child_weight": [1, 10]}
_GRID_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class KMeansXGBoost(Windowed):
    title = "K-means and XGBoost"
    good_for = (
        "Shops that know something of their customers, such as age or region. It groups customers and "
        "products, and predicts how each would rate each."
    )
    scorer = KMeansXGBoostScorer
    needs = (Need.CO_OCCURRENCE,)
    reads_traits = True

    segments: int = setting(8, "Customer segments", low=1, high=50)
    groups: int = setting(12, "Product groups", low=1, high=50)
    trees: int = setting(125, "Trees", low=1, high=1000)
    depth: int = setting(6, "Depth of a tree", low=1, high=8)
    rate: float = setting(0.11, "Learning rate", low=0.001, high=1)
    column_sample: float = setting(0.8, "Share of features for each tree", low=0.1, high=1)
    gamma: float = setting(0.0, "Least gain for a split", low=0, high=100)
    child_weight: float = setting(1.0, "Least weight of a leaf", low=0, high=1000)
    alpha: float = setting(0.0, "L1 penalty", low=0, high=1000)
    penalty: float = setting(1.0, "L2 penalty", low=0, high=1000)
    grid_search: bool = setting(
        False,
        "Grid search",
        "Tunes depth, learning rate and leaf weight. Training takes several times as long.",
    )

    def learn(self, data: Dataset, progress: Progress) -> KMeansXGBoostScorer:
        known, held_out = hold_out_latest(data)
        thinned = with_cold_products(known)
        self._require(len(Interactions.of(thinned.events).liked))
        progress(0.0, "Grouping products and customers")
        segments = Segments.of(known, self.segments, self.groups)
        text_neighbours = name_neighbours(data)

        progress(0.2, "Making examples")
        features, row_classes = training_rows(
            known, held_out, FeatureBuilder.of(thinned, segments, text_neighbours)
        )
        # A class with fewer rows than folds could not be cross-validated.
        is_kept = np.bincount(row_classes)[row_classes] >= _FOLDS
        classes, labels = np.unique(row_classes[is_kept], return_inverse=True)
        self._require(NEGATIVE_CLASS in classes and classes.max() > NEUTRAL_RATING)

        progress(0.5, "Growing trees")
        forest, parameters = self._boost(features[is_kept], labels)
        return KMeansXGBoostScorer(
            FeatureBuilder.of(data, segments, text_neighbours), classes, forest, parameters
        )

    def _require(self, enough: object) -> None:
        if not enough:
            raise MissingDataError(f"{self.title} needs more products, and more {Need.CO_OCCURRENCE}.")

    def _boost(self, features: Floats, labels: Ints) -> tuple[Forest, dict[str, Any]]:
        from xgboost import XGBClassifier

        parameters: dict[str, Any] = {
            "n_estimators": self.trees,
            "max_depth": self.depth,
            "learning_rate": self.rate,
            "colsample_bytree": self.column_sample,
            "gamma": self.gamma,
            "min_child_weight": self.child_weight,
            "reg_alpha": self.alpha,
            "reg_lambda": self.penalty,
        }
        # A base score of 0.5 is a margin of 0, so the stored trees need no intercept.
        classifier = XGBClassifier(**parameters, base_score=0.5, max_bin=64, random_state=0)
        if self.grid_search:
            parameters |= _best_of_grid(classifier, features, labels)
        booster = classifier.set_params(**parameters).fit(features, labels).get_booster()
        return Forest.of(booster, parameters["max_depth"]), parameters


def _best_of_grid(classifier: Any, features: Floats, labels: Ints) -> dict[str, Any]:
    """Returns the parameters of the grid with the lowest cross-validated log loss."""
    from sklearn.model_selection import GridSearchCV

    # The first rows are a random sample of customers. A few more put each class into every fold.
    of_each_class = np.concatenate([np.flatnonzero(labels == label)[:_FOLDS] for label in np.unique(labels)])
    rows = np.union1d(np.arange(min(len(labels), _GRID_ROWS)), of_each_class)
    search = GridSearchCV(classifier, _GRID, scoring="neg_log_loss", cv=_FOLDS, refit=False)
    return search.fit(features[rows], labels[rows]).best_params_
