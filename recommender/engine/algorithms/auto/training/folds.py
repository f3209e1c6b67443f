"""Splits a history into folds: events to build features from, and held-out events to predict."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from recommender.engine.algorithms.auto.event_clock import event_clock
from recommender.engine.algorithms.auto.training.queries import HeldOutEvents
from recommender.engine.data import Dataset, Events, Mask

_TIME_FOLD_SHARE = 0.1  # of the events
_MAX_TIME_FOLD_EVENTS = 200_000
_MAX_TIME_FOLDS = 5
_MIN_TIME_FOLD_HISTORY = 400  # events
_MAX_REPLAYED_EVENTS = 1_500_000  # that all time folds after the first may read together
_TIME_FOLD_DECAY = 0.7  # a fold's weight, against the next later one's

_CUSTOMER_FOLDS = 4
_CUSTOMER_FOLD_WEIGHT = 0.25
_CUSTOMER_FOLD_QUERIES = 0.1  # a fold's share of the queries that a ranker wants
_MATURE_HISTORY = 50_000  # events, by which the weight of customer folds has fallen to zero


@dataclass(frozen=True, eq=False)
class TimeFold:
    """Predicts what followed a cut from what came before it, as serving has to."""

    cut: float
    end: float
    weight: float
    query_share: float

    def known(self, data: Dataset) -> Dataset:
        return data.until(self.cut)

    def held_out(self, data: Dataset) -> HeldOutEvents:
        return HeldOutEvents(data.events, self.cut, self.end)


@dataclass(frozen=True, eq=False)
class CustomerFold:
    """Predicts some customers' events from everyone else's. A guest's order is a customer of its own.

    Every event of a young shop becomes a label this way, with features from most of the history. But
    those features have seen later events, so time folds take over as the history grows.
    """

    number: int
    weight: float
    query_share: float = _CUSTOMER_FOLD_QUERIES

    def known(self, data: Dataset) -> Dataset:
        return replace(data, events=data.events[~self._holds_out(data)])

    def held_out(self, data: Dataset) -> HeldOutEvents:
        return HeldOutEvents(data.events[self._holds_out(data)], -np.inf, np.inf)

    def _holds_out(self, data: Dataset) -> Mask:
        fold_of_customer = np.random.default_rng(0).permutation(data.customer_count) % _CUSTOMER_FOLDS
        return fold_of_customer[data.events.customer] == self.number


def time_folds(events: Events) -> list[TimeFold]:
    """Returns consecutive folds that end with the last event, the latest first."""
    clock = event_clock(events)
    if len(clock) < _MIN_TIME_FOLD_HISTORY:
        return []
    cuts = [float(events.time.max())]
    fold_size = min(int(len(clock) * _TIME_FOLD_SHARE), _MAX_TIME_FOLD_EVENTS)
    known = len(clock)
    for _ in range(min(1 + _MAX_REPLAYED_EVENTS // len(events), _MAX_TIME_FOLDS)):
        # Searching for the time keeps simultaneous events, such as an order's lines, on one side.
        known = int(np.searchsorted(clock, clock[known - fold_size]))
        if known < len(clock) / 4:
            break
        cuts.append(float(clock[known - 1]))

    folds = []
    for number, (end, cut) in enumerate(pairwise(cuts)):
        folds.append(TimeFold(cut, end, _TIME_FOLD_DECAY**number, query_share=1 / (len(cuts) - 1)))
    return folds


def customer_folds(events: Events) -> list[CustomerFold]:
    """Returns the folds of a young shop, and none for a mature one."""
    weight = _CUSTOMER_FOLD_WEIGHT * (1 - len(events) / _MATURE_HISTORY)
    if weight <= 0 or len(np.unique(events.customer)) < _CUSTOMER_FOLDS:
        return []
    return [CustomerFold(number, weight) for number in range(_CUSTOMER_FOLDS)]
