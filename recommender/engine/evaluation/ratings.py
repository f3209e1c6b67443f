"""Measures predicted ratings, beside three baselines that need no model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.base import Rater, Ratings
from recommender.engine.data import Dataset, Events, Floats, Ints
from recommender.engine.evaluation.metrics import rating_accuracy
from recommender.engine.interactions import TOP_RATING, Interactions, histories
from recommender.engine.query import Query
from recommender.engine.terms import NEUTRAL_RATING, Purpose

_PRIOR = 5  # ratings at the mean, added to each product and customer in the bias baseline


@dataclass(frozen=True, eq=False)
class RatingEvaluator:
    known: Dataset
    train: Interactions  # the ratings in `known`
    test: Interactions

    @classmethod
    def of(cls, known: Dataset, held_out: Events, customers: int = 2000) -> Self | None:
        """Tests on the held-out ratings of up to `customers`. Returns None if either side has no ratings."""
        train, test = _ratings(known.events), _ratings(held_out)
        if not len(train) or not len(test):
            return None
        sample = np.random.default_rng(0).permutation(np.unique(test.customer))[:customers]
        return cls(known, train, test[np.isin(test.customer, sample)])

    def predict(self, rater: Rater) -> Ratings:
        """Returns the rater's prediction for each test rating."""
        customers, starts = np.unique(self.test.customer, return_index=True)
        products_by_customer = np.split(self.test.product, starts[1:])
        ratings, chances = [], []
        for customer, history, products in zip(
            customers.tolist(), histories(self.known.events, customers), products_by_customer, strict=True
        ):
            traits = self.known.traits.get(customer, {})
            predicted = rater.rate(Query(Purpose.FOR_YOU, self.known.now, history, traits=traits), products)
            ratings.append(predicted.rating)
            if predicted.chance is not None:
                chances.append(predicted.chance)
        return Ratings(np.concatenate(ratings), np.concatenate(chances) if chances else None)

    def measure(self, predicted: Ratings) -> dict[str, Any]:
        """Returns the metrics. The mean replaces a missing prediction, and `coverage` counts the rest."""
        is_predicted = ~np.isnan(predicted.rating)
        rating = np.where(is_predicted, predicted.rating, self.train.rating.mean())
        chance = predicted.chance
        if chance is None:
            # For log loss, the rating's position on the scale stands in for a probability.
            chance = ((rating - 1) / (TOP_RATING - 1)).clip(0.05, 0.95)
        figures = rating_accuracy(self.test.rating, rating, chance)
        return {"cases": len(rating), "coverage": round(float(is_predicted.mean()), 4), **figures}

    def baselines(self) -> dict[str, dict[str, Any]]:
        ones = np.ones(len(self.test))
        mean_rating = self.train.rating.mean()
        positive_share = np.mean(self.train.rating > NEUTRAL_RATING)
        return {
            "always positive": self.measure(Ratings(ones * TOP_RATING)),
            "mean": self.measure(Ratings(ones * mean_rating, ones * positive_share)),
            "bias": self.measure(Ratings(self._bias_predictions())),
        }

    def _bias_predictions(self) -> Floats:
        """Predicts the mean, plus the product's bias, plus the customer's."""
        train, test = self.train, self.test
        mean = train.rating.mean()
        product_bias = _bias(train.product, train.rating - mean, int(test.product.max()) + 1)
        residuals = train.rating - mean - product_bias[train.product]
        customer_bias = _bias(train.customer, residuals, int(test.customer.max()) + 1)
        return (mean + product_bias[test.product] + customer_bias[test.customer]).clip(1, TOP_RATING)


def _ratings(events: Events) -> Interactions:
    return Interactions.of(events[~np.isnan(events.rating)])


def _bias(owners: Ints, residuals: Floats, min_length: int) -> Floats:
    """Returns the mean residual of each product or customer, shrunk towards zero."""
    return np.bincount(owners, residuals, min_length) / (np.bincount(owners, minlength=min_length) + _PRIOR)
