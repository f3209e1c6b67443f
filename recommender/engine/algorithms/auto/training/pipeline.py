"""The steps of a training: replay the history in folds, fit a ranker for each purpose, then refit on all."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np

from recommender.engine.algorithms.auto.event_clock import event_clock
from recommender.engine.algorithms.auto.features.matrix import importance_by_label
from recommender.engine.algorithms.auto.ranking.baselines import Baseline
from recommender.engine.algorithms.auto.ranking.ranker import Ranker
from recommender.engine.algorithms.auto.scorer import AutoScorer
from recommender.engine.algorithms.auto.training.feature_builder import FeatureBuilder
from recommender.engine.algorithms.auto.training.queries import HeldOutEvents
from recommender.engine.algorithms.auto.training.trainer import RankerTrainer
from recommender.engine.algorithms.base import Progress
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Events, Ints
from recommender.engine.terms import DAY, Purpose

_LEARNT_PURPOSES = (Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS)
_FOLD_SHARE = 0.1  # of the events
_MAX_FOLD_EVENTS = 200_000
_MAX_FOLDS = 5
_MAX_REPLAYED_EVENTS = 1_500_000  # that all folds after the first may read together
_MIN_EVENTS = 400
_OUTSIZED_ORDER = 20  # times the median order's lines
_OUTSIZED_SHARE = 0.01  # of all events
_DEFAULT_HORIZON = 30 * DAY
_NEWEST = 500


def train(data: Dataset, progress: Progress) -> AutoScorer:
    progress(0.0, "Reading the catalogue")
    data = _without_outsized_orders(data)
    cuts = time_cuts(data.events)
    fold_count = len(cuts) - 1
    builder = FeatureBuilder(data, cuts[0] - cuts[1] if fold_count else _DEFAULT_HORIZON)
    trainers = [RankerTrainer(purpose, len(data.products), fold_count) for purpose in _LEARNT_PURPOSES]
    for number, (end, cut) in enumerate(pairwise(cuts)):
        progress(0.05 + 0.5 * number / fold_count, "Replaying recent history")
        _add_fold(trainers, builder, HeldOutEvents(data.events, cut, end), number)

    # XGBoost and the matrix products release the GIL, so the rankers are fitted side by side.
    with ThreadPoolExecutor(len(trainers)) as pool:
        pending = pool.map(RankerTrainer.fit, trainers)
        progress(0.55, "Learning from all history")
        store = builder.store_at(cuts[0])
        progress(0.7, "Learning to rank")
        results = list(pending)

    rankers, validation, importances = {}, {}, []
    for purpose, result in zip(_LEARNT_PURPOSES, results, strict=True):
        rankers[purpose.value] = result.ranker
        if result.validation:
            validation[purpose.value] = result.validation
        if result.importance is not None:
            importances.append(result.importance)
    rankers[Purpose.SIMILAR.value] = Ranker(Baseline.SUBSTITUTES)
    return AutoScorer(
        store=store,
        rankers=rankers,
        trends=Trending().fit(data),
        newest=_newest(data),
        has_orders=bool((data.events.order >= 0).any()),
        validation=validation,
        importance=importance_by_label(np.mean(importances, 0)) if importances else {},
    )


def time_cuts(events: Events) -> list[float]:
    """Returns the time of the last event, then the start of each time fold, latest first."""
    cuts = [float(events.time.max(initial=0))]
    clock = event_clock(events)
    if len(clock) < _MIN_EVENTS:
        return cuts
    fold_size = min(int(len(clock) * _FOLD_SHARE), _MAX_FOLD_EVENTS)
    known = len(clock)
    for _ in range(min(1 + _MAX_REPLAYED_EVENTS // len(events), _MAX_FOLDS)):
        # Searching for the time keeps simultaneous events, such as an order's lines, on one side.
        known = int(np.searchsorted(clock, clock[known - fold_size]))
        if known < len(clock) / 4:
            break
        cuts.append(float(clock[known - 1]))
    return cuts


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


def _add_fold(
    trainers: list[RankerTrainer], builder: FeatureBuilder, held_out: HeldOutEvents, number: int
) -> None:
    store = builder.store_at(held_out.cut)
    for trainer in trainers:
        trainer.add_fold(store, held_out, number)


def _newest(data: Dataset) -> Ints:
    added = np.array([product.added or 0.0 for product in data.products])
    return np.argsort(-added, kind="stable")[:_NEWEST].astype(np.int32)
