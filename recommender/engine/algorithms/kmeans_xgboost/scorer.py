"""Ranks a shortlist of products by the rating that the classifier expects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Rater, Ratings
from recommender.engine.algorithms.common.scores import with_own_reasons
from recommender.engine.algorithms.kmeans_xgboost.examples import NEGATIVE_CLASS
from recommender.engine.algorithms.kmeans_xgboost.features import FeatureBuilder, VisitorFeatures
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Floats, Ints
from recommender.engine.query import NO_SCORES, Query, Scores
from recommender.engine.terms import NEUTRAL_RATING, Reason

_CANDIDATES = 60  # from each source, or more for a longer list


@dataclass(frozen=True, eq=False)
class KMeansXGBoostScorer(Rater):
    builder: FeatureBuilder
    classes: Ints  # the negative class, then the ratings that occurred
    forest: Forest  # each round has a tree for each class; with two classes, only one for the second
    parameters: dict[str, Any]

    def score(self, query: Query) -> Scores:
        """Scores by the expected rating, in which a low rating and the negative class count as 0."""
        visitor = self.builder.visitor(query)
        if not visitor.interactions.is_liked.any() and not query.traits:
            return NO_SCORES
        products = self.builder.candidates(visitor, max(_CANDIDATES, query.count))
        class_values = np.where(self.classes > NEUTRAL_RATING, self.classes, 0)
        expected = class_values @ self._probabilities(visitor, products)
        return with_own_reasons(Scores.of(products, expected, Reason.SEGMENT), visitor.interactions.product)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """Predicts the expected rating, given that the visitor rates the product at all."""
        is_rating = self.classes != NEGATIVE_CLASS
        ratings = self.classes[is_rating]
        probabilities = self._probabilities(self.builder.visitor(query), products)[is_rating]
        probabilities /= probabilities.sum(0)
        return Ratings(ratings @ probabilities, probabilities[ratings > NEUTRAL_RATING].sum(0))

    def notes(self) -> dict[str, Any]:
        segments = self.builder.segments
        return {
            "segments": len(segments),
            "groups": segments.encoder.group_count,
            "parameters": self.parameters,
        }

    def _probabilities(self, visitor: VisitorFeatures, products: Ints) -> Floats:
        """Returns (classes, products): the softmax of each class's summed leaves."""
        margins = np.zeros((len(self.classes), len(products)))
        if len(products):
            leaves = self.forest.leaves(self.builder.features(visitor, products))
            class_sums = leaves.reshape(self.parameters["n_estimators"], -1, len(products)).sum(0)
            margins[-len(class_sums) :] = class_sums
        exponentials = np.exp(margins - margins.max(0))
        return exponentials / exponentials.sum(0)
