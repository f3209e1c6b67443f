"""Turns what followed a cut into questions with known answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.auto.pace import VISIT
from recommender.engine.algorithms.auto.sources import baskets
from recommender.engine.data import Events, Floats, History, Ints
from recommender.engine.query import NO_HISTORY, Query
from recommender.engine.terms import Kind, Purpose

_LONGEST_HISTORY = 1000
_EACH = 4  # lessons from one customer
_WORTH = np.array([{Kind.VIEW: 0.05, Kind.WISHLIST: 0.15, Kind.CART: 0.3}.get(kind, 1.0) for kind in Kind])
NEAR = 0.5
STEP = 1.0


@dataclass(frozen=True, eq=False)
class Lesson:
    query: Query
    wanted: Ints  # sorted
    gain: Floats
    weight: float = 1.0


class Period:
    """The events after a cut, by customer, with each one's history."""

    def __init__(self, events: Events, cut: float, end: float, seed: int) -> None:
        self.cut, self.random = cut, np.random.default_rng(seed)
        events = events[: int(np.searchsorted(events.time, end, side="right"))]
        active = np.unique(events.customer[(events.time > cut) & events.shows_interest])
        events = events[np.isin(events.customer, active)]
        events = events[np.argsort(events.customer, kind="stable")]
        self.events, self.customers = events, self.random.permutation(active)
        self.histories = History(*(getattr(events, name) for name in History.__dataclass_fields__))
        self.worth = _WORTH[events.kind] * events.shows_interest
        self.basket = np.where(events.shows_interest, baskets(events), -1)

    def lessons(self, purpose: Purpose, customers: Ints) -> Iterator[Lesson]:
        """Everyone's first lesson, then everyone's second, so that stopping early favours nobody."""
        teach = self._baskets if purpose is Purpose.COMPLEMENTS else self._moments
        starts, ends = np.searchsorted(self.events.customer, [customers, customers + 1]).tolist()
        pupils = [teach(purpose, start, end) for start, end in zip(starts, ends, strict=True)]
        for _ in range(_EACH):
            yield from filter(None, (next(pupil, None) for pupil in pupils))

    def _moments(self, purpose: Purpose, start: int, end: int) -> Iterator[Lesson]:
        """First what the customer did after the cut; then what they did after some later event."""
        time, product = self.events.time, self.events.product
        first = start + int(np.searchsorted(time[start:end], self.cut, side="right"))
        later = first + 1 + np.flatnonzero(np.diff(time[first:end]))
        for row in [first] * (first > start) + self.random.permutation(later)[:_EACH].tolist():
            now = self.cut if row == first else self.random.uniform(time[row - 1], time[row])
            history = self._history(start, row)
            rows = row + np.flatnonzero(self.worth[row:end])
            if purpose is Purpose.DISCOVER:
                rows = rows[~np.isin(product[rows], history.product)]
            if len(rows) and history.shows_interest.any():
                steps = np.cumsum(np.diff(time[rows], prepend=-np.inf) > 0)
                gain = self.worth[rows] * np.maximum(steps**-STEP, FLOOR * (time[rows] - now > self.far))
                rows, gain = rows[np.argsort(-gain)], -np.sort(-gain)
                wanted, best = np.unique(product[rows], return_index=True)
                query = Query(purpose, now, history)
                yield Lesson(query, wanted, gain[best], 1.0 if row == first else NEAR)

    far = np.inf

    def _baskets(self, purpose: Purpose, start: int, end: int) -> Iterator[Lesson]:
        """The rest of a basket, given one or a few of its products, with or without the history."""
        basket, time = self.basket[start:end], self.events.time[start:end]
        numbers = self.random.permutation(np.unique(basket[(time > self.cut) & (basket >= 0)]))
        for number in np.tile(numbers[: 4 * _EACH], _EACH):
            rows = start + np.flatnonzero(basket == number)
            products = self.random.permutation(np.unique(self.events.product[rows]))
            if len(products) > 1:
                given = 1 if self.random.random() < 0.7 else self.random.integers(1, min(len(products), 10))
                now = self.events.time[rows[0]]
                before = start + int(np.searchsorted(time, now - VISIT))
                history = self._history(start, before) if self.random.random() < 0.3 else NO_HISTORY
                query = Query(purpose, now, history, products[:given])
                wanted = np.sort(products[given:])
                yield Lesson(query, wanted, np.ones(len(wanted)))

    def _history(self, start: int, end: int) -> History:
        return self.histories[max(start, end - _LONGEST_HISTORY) : end]


FLOOR = 0
