"""User-based nearest neighbours on click preferences, within the visitor's clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.engine.algorithms.base import Rater, Ratings
from recommender.engine.algorithms.clickstream.features import ClickFeatures
from recommender.engine.algorithms.clickstream.leaders import LeaderClusters
from recommender.engine.algorithms.common.scores import most_similar
from recommender.engine.algorithms.common.user_index import UserIndex
from recommender.engine.data import Floats, Ints
from recommender.engine.interactions import TOP_RATING, subject
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Reason

_MIDPOINT = 0.5  # of the preference scale; constrained Pearson centres on it


@dataclass(frozen=True, eq=False)
class RowStatistics:
    """What turns standardised preferences back into plain ones. Each array is (customers,)."""

    centre: Floats  # was subtracted
    length: Floats  # was then divided out
    mean: Floats


@dataclass(frozen=True, eq=False)
class ClickstreamScorer(Rater):
    brands: Ints  # (products,)
    probabilities: Floats  # (cells,): the classifier's answer for each cell of the feature grid
    users: UserIndex  # of standardised preferences
    statistics: RowStatistics
    clusters: LeaderClusters | None
    fall_back: bool
    measure: str
    neighbour_count: int
    classifier_notes: dict[str, Any]

    def score(self, query: Query) -> Scores:
        features = ClickFeatures.of(subject(query), self.brands)
        is_liked = features.interactions.is_liked
        products = features.interactions.product[is_liked]
        preferences = features.preferences(self.probabilities)[is_liked]
        similarity, reason = self._similarity(products, preferences)
        nearest = most_similar(similarity, self.neighbour_count)
        return self.users.score_likes(nearest, similarity[nearest], reason, products)

    def rate(self, query: Query, products: Ints) -> Ratings:
        """Predicts the visitor's mean, plus the neighbours' weighted deviation from their own means."""
        features = ClickFeatures.of(query.history, self.brands)
        preferences = features.preferences(self.probabilities)
        similarity, _ = self._similarity(features.interactions.product, preferences)
        predicted = np.full(len(products), np.nan)
        for slot, product in enumerate(products):
            customers, deviations = self._deviations(product)
            nearest = most_similar(similarity[customers], self.neighbour_count)
            if len(nearest):
                weights = similarity[customers[nearest]]
                predicted[slot] = preferences.mean() + np.average(deviations[nearest], weights=weights)
        return Ratings(1 + (TOP_RATING - 1) * predicted.clip(0, 1))

    def notes(self) -> dict[str, Any]:
        notes = {"customers": len(self.users), **self.classifier_notes}
        if self.clusters:
            notes |= self.clusters.notes()
        return notes

    def _deviations(self, product: int) -> tuple[Ints, Floats]:
        """Returns the customers who know a product, and how far their preference is above their mean."""
        customers, standardised = self.users.by_product.row(product)
        preferences = standardised * self.statistics.length[customers] + self.statistics.centre[customers]
        return customers, preferences - self.statistics.mean[customers]

    def _similarity(self, products: Ints, preferences: Floats) -> tuple[Floats, Reason]:
        """Returns (customers,) similarities, which are 0 outside the visitor's clusters, and the reason.

        With `fall_back`, all customers count if nobody in those clusters is similar to the visitor.
        """
        standardised, _ = standardise(np.zeros(len(products), np.intp), preferences, self.measure)
        similarity = self.users.dot(products, standardised)
        if not self.clusters:
            return similarity, Reason.TASTE

        brands = self.brands[products]
        is_counted = (brands >= 0) & (preferences > 0)
        members = self.clusters.members_for(brands[is_counted], preferences[is_counted])
        in_clusters = np.zeros(len(similarity))
        in_clusters[members] = similarity[members]
        # A single similar member may be the visitor's own row from training.
        if self.fall_back and np.count_nonzero(in_clusters > 0) <= 1:
            return similarity, Reason.TASTE
        return in_clusters, Reason.BRAND_TASTE


def standardise(row: Ints, preferences: Floats, measure: str) -> tuple[Floats, RowStatistics]:
    """Centres and scales each row's preferences, so that the inner product of two rows is the measure."""
    mean = np.bincount(row, preferences) / np.bincount(row)
    if measure == "cosine":
        centre = np.zeros(len(mean))
    elif measure == "Pearson":
        # Pearson is undefined for equal preferences, such as purchases alone, so those take the midpoint.
        varies = np.bincount(row, np.abs(preferences - mean[row])) > 1e-6
        centre = np.where(varies, mean, _MIDPOINT)
    else:
        centre = np.full(len(mean), _MIDPOINT)
    centred = preferences - centre[row]
    length = np.maximum(np.sqrt(np.bincount(row, centred**2)), 1e-9)
    return centred / length[row], RowStatistics(centre, length, mean)
