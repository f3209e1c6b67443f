"""Ranks products by the rating that a classifier expects, with "would not buy" as a rating of zero."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import MissingDataError, Progress, Rater, Ratings, Windowed, setting
from recommender.engine.algorithms.kmeans_xgboost.examples import UNBOUGHT, examples, hide_latest
from recommender.engine.algorithms.kmeans_xgboost.features import Person, Utility
from recommender.engine.algorithms.links import with_own_reasons
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.query import NO_SCORES, Query, Scores
from recommender.engine.segments.customers import Segments
from recommender.engine.terms import NEUTRAL_RATING, Need, Reason

_CANDIDATES = 60  # from each source, or more for a longer list
_FOLDS = 3
_GRID = {"max_depth": [4, 6, 8], "learning_rate": [0.05, 0.11], "min_child_weight": [1, 10]}
_GRID_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Predictor(Rater):
    utility: Utility
    classes: Ints
    forest: Forest  # a tree for each class in turn; of two classes, only for the second
    parameters: dict[str, Any]

    def score(self, query: Query) -> Scores:
        person = self.utility.person(query)
        if not (person.opinions.is_liked.any() or query.traits):
            return NO_SCORES
        products = self.utility.candidates(person, max(_CANDIDATES, query.count))
        liking = np.where(self.classes > NEUTRAL_RATING, self.classes, 0) @ self._chances(person, products)
        return with_own_reasons(Scores.of(products, liking, Reason.SEGMENT), person.opinions.product)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """The expected rating, given that the person has the product."""
        has_it = self.classes != UNBOUGHT
        chances, ratings = self._chances(self.utility.person(query), products)[has_it], self.classes[has_it]
        chances /= chances.sum(0)
        return Ratings(ratings @ chances, chances[ratings > NEUTRAL_RATING].sum(0))

    def notes(self) -> dict[str, Any]:
        segments = self.utility.segments
        return {"segments": len(segments), "groups": segments.profiler.groups, "parameters": self.parameters}

    def _chances(self, person: Person, products: Ints) -> Floats:
        """Classes × products."""
        margins = np.zeros((len(self.classes), len(products)))
        if len(products):
            features = self.utility.features(person, products)
            trees = self.forest.leaves(features).reshape(self.parameters["n_estimators"], -1, len(products))
            margins[-trees.shape[1] :] = trees.sum(0)
        odds = np.exp(margins - margins.max(0))
        return odds / odds.sum(0)


@dataclass(frozen=True, kw_only=True)
class KMeansXGBoost(Windowed):
    title = "K-means and XGBoost"
    good_for = (
        "Shops that know something of their customers, such as age or region. It groups customers and "
        "products, and predicts how each would rate each."
    )
    scorer = Predictor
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

    def learn(self, data: Dataset, progress: Progress) -> Predictor:
        known, hidden = hide_latest(data)
        self._require(known.has(Need.EVENTS))
        progress(0.0, "Grouping products and customers")
        segments = Segments.of(known, self.segments, self.groups)
        progress(0.2, "Making examples")
        features, labels = examples(known, hidden, Utility.of(known, segments))
        common = np.bincount(labels)[labels] >= _FOLDS
        classes, labels = np.unique(labels[common], return_inverse=True)
        self._require(UNBOUGHT in classes and classes.max() > NEUTRAL_RATING)
        progress(0.5, "Growing trees")
        forest, parameters = self._boost(features[common], labels)
        return Predictor(Utility.of(data, segments), classes, forest, parameters)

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
        # With an even start there is no intercept to carry over to the forest.
        classifier = XGBClassifier(**parameters, base_score=0.5, max_bin=64, random_state=0)
        if self.grid_search:
            parameters |= _best_of_grid(classifier, features, labels)
        booster = classifier.set_params(**parameters).fit(features, labels).get_booster()
        return Forest.of(booster, parameters["max_depth"]), parameters


def _best_of_grid(classifier: Any, features: Floats, labels: Ints) -> dict[str, Any]:
    from sklearn.model_selection import GridSearchCV

    # The first rows, as customers come in random order, and enough of each class for every fold.
    few = np.concatenate([np.flatnonzero(labels == label)[:_FOLDS] for label in np.unique(labels)])
    rows = np.union1d(np.arange(min(len(labels), _GRID_ROWS)), few)
    search = GridSearchCV(classifier, _GRID, scoring="neg_log_loss", cv=_FOLDS, refit=False)
    return search.fit(features[rows], labels[rows]).best_params_
