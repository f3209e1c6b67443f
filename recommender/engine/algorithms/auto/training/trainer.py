"""Collects the examples of one purpose, and fits and validates its ranker."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.features.matrix import feature_matrix
from recommender.engine.algorithms.auto.features.store import FeatureStore
from recommender.engine.algorithms.auto.ranking.linear import PRIOR_WEIGHTS
from recommender.engine.algorithms.auto.ranking.ranker import Ranker
from recommender.engine.algorithms.auto.training.example_file import ExampleFile
from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.algorithms.auto.training.folds import CustomerFold, TimeFold
from recommender.engine.algorithms.auto.training.importance import permutation_importance
from recommender.engine.algorithms.auto.training.linear import fit_linear
from recommender.engine.algorithms.auto.training.network import fit_network
from recommender.engine.algorithms.auto.training.queries import HeldOutEvents, TrainingQuery
from recommender.engine.data import Floats, Ints
from recommender.engine.evaluation.metrics import dcg, summary
from recommender.engine.terms import Purpose

_MAX_QUERIES_TRIED = 30_000
# Queries that are kept: those with a relevant product among their candidates.
_MAX_QUERIES = 10_000
_QUERIES_PER_PRODUCT = 5  # a small catalogue needs fewer
_SMALL_CATALOGUE_QUERIES = 600
# The network's say grows from nothing at the first number of customers to about half at the second.
_NETWORK_MIN_CUSTOMERS = 20
_NETWORK_HALF_CUSTOMERS = 200
_MAX_VALIDATION_QUERIES = 600
_MIN_VALIDATION_QUERIES = 20
_VALIDATION_STEP = 5  # one in so many of the latest fold's customers is kept for validation
_LIST_LENGTH = 10


@dataclass(frozen=True, eq=False)
class LabelledCandidates:
    """The candidates of a training query, with their features and gains."""

    features: Floats  # (features, candidates)
    gain: Floats  # (candidates,) divided by the DCG of the ideal list

    @classmethod
    def of(cls, labelled: TrainingQuery, store: FeatureStore) -> Self | None:
        """Returns None if no candidate is relevant, since every order is then as good as another."""
        candidates = store.candidates(labelled.query)
        place = labelled.relevant.searchsorted(candidates.product).clip(max=len(labelled.relevant) - 1)
        gain = (labelled.relevant[place] == candidates.product) * labelled.gain[place]
        if not gain.any():
            return None
        ideal_dcg = dcg(np.sort(labelled.gain)[::-1], _LIST_LENGTH)
        return cls(feature_matrix(candidates, store), gain / ideal_dcg)

    def ndcg(self, ranker: Ranker) -> float:
        columns, _ = ranker.top(self.features, _LIST_LENGTH)
        return float(dcg(self.gain[columns], _LIST_LENGTH))


@dataclass(frozen=True, eq=False)
class TrainedRanker:
    ranker: Ranker
    description: str  # for the shop's owner
    validation: dict[str, float] = field(default_factory=dict)
    importance: dict[str, float] = field(default_factory=dict)  # by the features' labels


class RankerTrainer:
    def __init__(self, purpose: Purpose, product_count: int, examples: ExampleFile) -> None:
        self.purpose = purpose
        self.prior = Ranker(PRIOR_WEIGHTS[purpose])
        self.max_queries = min(
            max(product_count * _QUERIES_PER_PRODUCT, _SMALL_CATALOGUE_QUERIES), _MAX_QUERIES
        )
        self.examples = examples
        self.customers: set[int] = set()  # who gave the examples
        self.validation_set: list[LabelledCandidates | None] = []
        self.random = np.random.default_rng(0)

    def add_validation_set(self, store: FeatureStore, held_out: HeldOutEvents, customers: Ints) -> None:
        for labelled in islice(held_out.queries(self.purpose, customers), _MAX_VALIDATION_QUERIES):
            self.validation_set.append(LabelledCandidates.of(labelled, store))

    def add_fold(
        self, fold: TimeFold | CustomerFold, store: FeatureStore, held_out: HeldOutEvents, customers: Ints
    ) -> None:
        """Adds examples from what these customers did in the held-out events."""
        limit = len(self.examples) + int(self.max_queries * fold.query_share)
        queries = held_out.queries(self.purpose, customers)
        for labelled in islice(queries, int(_MAX_QUERIES_TRIED * fold.query_share)):
            candidates = LabelledCandidates.of(labelled, store)
            if candidates is None:
                continue
            gain = candidates.gain * fold.weight * labelled.weight * labelled.gain.max()
            prior_scores = self.prior.scores(candidates.features)
            self.examples.append(Examples.sampled(candidates.features, gain, prior_scores, self.random))
            self.customers.add(labelled.customer)
            if len(self.examples) == limit:
                break

    def fit(self) -> TrainedRanker:
        """Returns the prior ranker, moved as far as the examples warrant."""
        if not self.examples:
            description = "Default weights for words, related products, own history and popularity"
            return TrainedRanker(self.prior, description, self._validate(self.prior))

        examples = self.examples
        customer_count = len(self.customers)
        weights = fit_linear(examples, self.prior.weights, customer_count)
        shrinkage = (customer_count - _NETWORK_MIN_CUSTOMERS) / (customer_count + _NETWORK_HALF_CUSTOMERS)
        if shrinkage > 0:
            ranker = Ranker(weights, fit_network(examples, weights, shrinkage))
            description = "A ranker learnt from this shop's history"
        else:
            ranker = Ranker(weights)
            description = "Default weights, adjusted to this shop's first customers"
        return TrainedRanker(
            ranker, description, self._validate(ranker), permutation_importance(ranker, examples)
        )

    def _validate(self, ranker: Ranker) -> dict[str, float]:
        """Returns the NDCG on the validation set, or nothing if that is too small to tell."""
        if len(self.validation_set) < _MIN_VALIDATION_QUERIES:
            return {}
        return summary(np.array([query.ndcg(ranker) if query else 0.0 for query in self.validation_set]))


def validation_customers(held_out: HeldOutEvents) -> Ints:
    """Returns the customers of a fold who are kept out of training, to validate on."""
    return held_out.customers[::_VALIDATION_STEP][:_MAX_VALIDATION_QUERIES]
