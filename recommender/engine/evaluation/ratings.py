"""Measures predicted ratings, beside what can be said with no model at all."""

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
class RatingTest:
    known: Dataset
    given: Interactions  # the ratings in `known`
    hidden: Interactions

    @classmethod
    def of(cls, known: Dataset, held_out: Events, customers: int = 2000) -> Self | None:
        """On the held-out ratings of up to so many customers. None unless both sides have ratings."""
        given, hidden = (Interactions.of(one[~np.isnan(one.rating)]) for one in (known.events, held_out))
        chosen = np.random.default_rng(0).permutation(np.unique(hidden.customer))[:customers]
        return (
            cls(known, given, hidden[np.isin(hidden.customer, chosen)])
            if len(given) and len(hidden)
            else None
        )

    def predict(self, rater: Rater) -> Ratings:
        customers, starts = np.unique(self.hidden.customer, return_index=True)
        asked = zip(
            customers.tolist(),
            histories(self.known.events, customers),
            np.split(self.hidden.product, starts[1:]),
            strict=True,
        )
        answers = [
            rater.rate(
                Query(Purpose.FOR_YOU, self.known.now, own, traits=self.known.traits.get(who, {})), products
            )
            for who, own, products in asked
        ]
        chances = [answer.chance for answer in answers if answer.chance is not None]
        return Ratings(
            np.concatenate([one.rating for one in answers]), np.concatenate(chances) if chances else None
        )

    def measure(self, predicted: Ratings) -> dict[str, Any]:
        """The mean stands in where there is no prediction, and `coverage` says how often there is one.

        A method with no probability of its own is given the place of its rating on the scale.
        """
        answered = ~np.isnan(predicted.rating)
        rating = np.where(answered, predicted.rating, self.given.rating.mean())
        chance = (
            ((rating - 1) / (TOP_RATING - 1)).clip(0.05, 0.95)
            if predicted.chance is None
            else predicted.chance
        )
        figures = rating_accuracy(self.hidden.rating, rating, chance)
        return {"cases": len(rating), "coverage": round(float(answered.mean()), 4), **figures}

    def baselines(self) -> dict[str, dict[str, Any]]:
        each = np.ones(len(self.hidden))
        return {
            "always positive": self.measure(Ratings(each * TOP_RATING)),
            "mean": self.measure(
                Ratings(each * self.given.rating.mean(), each * np.mean(self.given.rating > NEUTRAL_RATING))
            ),
            "bias": self.measure(Ratings(self._by_bias())),
        }

    def _by_bias(self) -> Floats:
        """The mean, plus how far the product's ratings and then the customer's tend to be from it."""
        given, hidden, mean = self.given, self.hidden, self.given.rating.mean()
        product = _bias(given.product, given.rating - mean, hidden.product)
        customer = _bias(given.customer, given.rating - mean - product[given.product], hidden.customer)
        return (mean + product[hidden.product] + customer[hidden.customer]).clip(1, TOP_RATING)


def _bias(owner: Ints, residual: Floats, asked: Ints) -> Floats:
    size = int(asked.max()) + 1
    return np.bincount(owner, residual, size) / (np.bincount(owner, minlength=size) + _PRIOR)
