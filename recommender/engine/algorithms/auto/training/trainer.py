"""Collects the examples of one purpose, fits its ranker, and validates that beside the baselines."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.features.matrix import feature_matrix
from recommender.engine.algorithms.auto.features.store import FeatureStore
from recommender.engine.algorithms.auto.ranking.baselines import Baseline
from recommender.engine.algorithms.auto.ranking.ranker import Ranker
from recommender.engine.algorithms.auto.training.boosting import fit_trees
from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.algorithms.auto.training.network import fit_network
from recommender.engine.algorithms.auto.training.queries import HeldOutEvents, TrainingQuery
from recommender.engine.data import Floats, Ints
from recommender.engine.evaluation.metrics import standard_error, summary
from recommender.engine.terms import Purpose

_MAX_QUERIES_TRIED = 30_000
_MAX_QUERIES = 10_000  # that are kept: those with a relevant product among their candidates
_QUERIES_PER_PRODUCT = 5  # a small catalogue needs fewer
_MIN_QUERIES = 200
_FOLD_DECAY = 0.7  # a time fold's weight, against the next later one's
_MAX_VALIDATION_QUERIES = 600
_MIN_VALIDATION_QUERIES = 20
_VALIDATION_STEP = 5  # one in so many of the latest fold's customers is kept for validation
_DISCOUNT = 1 / np.log2(np.arange(10) + 2)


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
        ideal_dcg = _dcg(np.sort(labelled.gain)[::-1])
        return cls(feature_matrix(candidates, store), gain / ideal_dcg)

    def ndcg(self, ranker: Ranker) -> float:
        columns, _ = ranker.top(self.features, len(_DISCOUNT))
        return _dcg(self.gain[columns])


@dataclass(frozen=True, eq=False)
class TrainedRanker:
    ranker: Ranker
    validation: dict[str, float] = field(default_factory=dict)
    importance: Floats | None = None  # (features,) if the ranker was learnt


class RankerTrainer:
    def __init__(self, purpose: Purpose, product_count: int, fold_count: int) -> None:
        self.purpose = purpose
        self.fold_count = fold_count
        self.max_queries = int(np.clip(product_count * _QUERIES_PER_PRODUCT, 3 * _MIN_QUERIES, _MAX_QUERIES))
        self.examples: list[Examples] = []  # one for each query
        self.validation_set: list[LabelledCandidates | None] = []
        self.random = np.random.default_rng(0)

    def add_fold(self, store: FeatureStore, held_out: HeldOutEvents, number: int) -> None:
        """Adds the training and validation queries of one time fold. The latest is number 0."""
        customers = held_out.customers
        if number == 0:
            validated = customers[::_VALIDATION_STEP][:_MAX_VALIDATION_QUERIES]
            for labelled in islice(held_out.queries(self.purpose, validated), _MAX_VALIDATION_QUERIES):
                self.validation_set.append(LabelledCandidates.of(labelled, store))
            customers = customers[~np.isin(customers, validated)]
        self._add_examples(store, held_out, customers, _FOLD_DECAY**number)

    def fit(self) -> TrainedRanker:
        """Returns the learnt ranker, or a baseline that validates clearly better."""
        best, importance = Ranker(Baseline.MIX), None
        if len(self.validation_set) < _MIN_VALIDATION_QUERIES:
            return TrainedRanker(best)
        if len(self.examples) >= _MIN_QUERIES:
            best, importance = self._fit_ranker()
        ndcg = self._validate(best)
        for baseline in (Baseline.MIX, Baseline.OWN, Baseline.POPULAR):
            lead = self._validate(Ranker(baseline)) - ndcg
            # A lead within its own standard error may well be luck.
            if lead.mean() > standard_error(lead):
                best, ndcg, importance = Ranker(baseline), ndcg + lead, None
        return TrainedRanker(best, summary(ndcg), importance)

    def _add_examples(
        self, store: FeatureStore, held_out: HeldOutEvents, customers: Ints, weight: float
    ) -> None:
        limit = len(self.examples) + self.max_queries // self.fold_count
        for labelled in islice(
            held_out.queries(self.purpose, customers), _MAX_QUERIES_TRIED // self.fold_count
        ):
            candidates = LabelledCandidates.of(labelled, store)
            if candidates is None:
                continue
            gain = candidates.gain * weight * labelled.weight * labelled.gain.max()
            baseline = Baseline.MIX.scores(candidates.features)
            self.examples.append(Examples.sampled(candidates.features, gain, baseline, self.random))
            if len(self.examples) == limit:
                break

    def _fit_ranker(self) -> tuple[Ranker, Floats]:
        examples = Examples.joined(self.examples)
        self.examples.clear()
        forest, importance = fit_trees(examples, Baseline.MIX.scores(examples.features.T))
        return Ranker(Baseline.MIX, forest, fit_network(examples)), importance

    def _validate(self, ranker: Ranker) -> Floats:
        """Returns the NDCG of each validation query."""
        return np.array([query.ndcg(ranker) if query else 0.0 for query in self.validation_set])


def _dcg(gains: Floats) -> float:
    return float(gains[: len(_DISCOUNT)] @ _DISCOUNT[: len(gains)])
