"""The steps of a training: collect examples fold by fold, fit the rankers, then build the final features."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from tempfile import TemporaryFile

import numpy as np

from recommender.engine.algorithms.auto.ranking.compatibility import fit_compatibility
from recommender.engine.algorithms.auto.ranking.linear import PRIOR_WEIGHTS
from recommender.engine.algorithms.auto.ranking.ranker import Ranker
from recommender.engine.algorithms.auto.scorer import AutoScorer
from recommender.engine.algorithms.auto.training.example_file import ExampleFile
from recommender.engine.algorithms.auto.training.feature_builder import FeatureBuilder
from recommender.engine.algorithms.auto.training.folds import (
    CustomerFold,
    TimeFold,
    customer_folds,
    time_folds,
)
from recommender.engine.algorithms.auto.training.trainer import (
    RankerTrainer,
    TrainedRanker,
    validation_customers,
)
from recommender.engine.algorithms.base import Progress, part
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Ints
from recommender.engine.terms import DAY, Purpose

_LEARNT_PURPOSES = (Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS)
# No event says that two products are substitutes, so this ranker keeps its prior.
_SUBSTITUTES = TrainedRanker(
    Ranker(PRIOR_WEIGHTS[Purpose.SIMILAR]),
    "Products alike in words, category and price that interest the same people",
)
_OUTSIZED_ORDER = 20  # times the median order's lines
_OUTSIZED_SHARE = 0.01  # of all events
_DEFAULT_HORIZON = 30 * DAY
_NEWEST = 500


def train(data: Dataset, progress: Progress) -> AutoScorer:
    progress(0.0, "Reading the catalogue")
    data = _without_outsized_orders(data)
    by_time = time_folds(data.events)
    horizon = by_time[0].end - by_time[0].cut if by_time else _DEFAULT_HORIZON
    builder = FeatureBuilder(data, horizon)

    folds: list[TimeFold | CustomerFold] = [*by_time, *customer_folds(data.events)]
    trained = _train_rankers(data, folds, builder, progress)
    trained[Purpose.SIMILAR.value] = _SUBSTITUTES

    progress(0.85, "Learning from all history")
    compatibility = fit_compatibility(data)
    trends = Trending().fit(data)
    return AutoScorer(
        store=builder.build(data),
        rankers={purpose: one.ranker for purpose, one in trained.items()},
        trends=trends,
        newest=_newest(data),
        has_orders=bool((data.events.order >= 0).any()),
        descriptions={purpose: one.description for purpose, one in trained.items()},
        validation={purpose: one.validation for purpose, one in trained.items() if one.validation},
        importance=_importance_shares(trained.values()),
        compatibility=compatibility,
    )


def _train_rankers(
    data: Dataset, folds: Sequence[TimeFold | CustomerFold], builder: FeatureBuilder, progress: Progress
) -> dict[str, TrainedRanker]:
    with ExitStack() as files:
        trainers = []
        for purpose in _LEARNT_PURPOSES:
            examples = ExampleFile(files.enter_context(TemporaryFile()))
            trainers.append(RankerTrainer(purpose, len(data.products), examples))
        _collect_examples(trainers, data, folds, builder, part(progress, 0.05, 0.7))

        progress(0.7, "Learning to rank")
        return {trainer.purpose.value: trainer.fit() for trainer in trainers}


def _collect_examples(
    trainers: Sequence[RankerTrainer],
    data: Dataset,
    folds: Sequence[TimeFold | CustomerFold],
    builder: FeatureBuilder,
    progress: Progress,
) -> None:
    """Gives the trainers each fold's queries. Some customers of the latest time fold validate instead."""
    validating: Ints = np.empty(0, np.int32)
    for number, fold in enumerate(folds):
        progress(number / len(folds), "Replaying recent history")
        store = builder.build(fold.known(data))
        held_out = fold.held_out(data)
        customers = held_out.customers
        if number == 0 and isinstance(fold, TimeFold):
            validating = validation_customers(held_out)
            for trainer in trainers:
                trainer.add_validation_set(store, held_out, validating)
        if number == 0 or isinstance(fold, CustomerFold):
            # These folds hold the validation set's answers. The earlier time folds do not.
            customers = customers[~np.isin(customers, validating)]
        for trainer in trainers:
            trainer.add_fold(fold, store, held_out, customers)
        del store, held_out  # or two would be in memory while the next is built


def _importance_shares(trained: Iterable[TrainedRanker]) -> dict[str, float]:
    """Returns each label's share of the importance in all rankers, the largest first."""
    totals: Counter[str] = Counter()
    for one in trained:
        totals.update(one.importance)
    total = totals.total()
    if not total:
        return {}
    return {label: round(importance / total, 3) for label, importance in totals.most_common()}


def _without_outsized_orders(data: Dataset) -> Dataset:
    """Drops orders far longer than the shop's usual one, which in a short history would pass for a trend."""
    order = data.events.order
    orders, lines = np.unique(order[order >= 0], return_counts=True)
    if not len(orders):
        return data
    outsized = orders[lines > max(_OUTSIZED_ORDER * np.median(lines), _OUTSIZED_SHARE * len(order))]
    if not len(outsized):
        return data
    return replace(data, events=data.events[~np.isin(order, outsized)])


def _newest(data: Dataset) -> Ints:
    added = np.array([product.added or 0.0 for product in data.products])
    return np.argsort(-added, kind="stable")[:_NEWEST].astype(np.int32)
