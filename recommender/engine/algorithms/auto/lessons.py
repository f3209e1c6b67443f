"""Turns what followed a cut into queries with known answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.auto.pace import VISIT, baskets
from recommender.engine.arrays.top_k import among
from recommender.engine.data import Events, Floats, History, Ints
from recommender.engine.query import NO_HISTORY, Query
from recommender.engine.terms import LONGEST_HISTORY, Kind, Purpose

_EACH = 4  # lessons from one customer
_WORTH = np.array([{Kind.VIEW: 0.15, Kind.WISHLIST: 0.3, Kind.CART: 0.4}.get(kind, 1.0) for kind in Kind])
_LATER = 0.5  # the weight of a customer's lessons after the one at the cut
_SINGLE, _SIGNED_IN = 0.7, 0.3  # shares of the basket lessons: with one product given, and with a history
_LARGEST_CART = 10


@dataclass(frozen=True, eq=False)
class Lesson:
    """The query holds only what happened up to its `now`, and the answer only what came after."""

    query: Query
    wanted: Ints  # sorted
    gain: Floats
    weight: float = 1.0


class Period:
    """The customers who were active between a cut and an end, in a random order, with their histories."""

    def __init__(self, events: Events, cut: float, end: float) -> None:
        self.cut, self.random = cut, np.random.default_rng(0)
        events = events[: int(np.searchsorted(events.time, end, side="right"))]
        active = np.unique(events.customer[(events.time > cut) & events.shows_interest])
        rows = np.flatnonzero(np.isin(events.customer, active))
        self.events = events = events[rows[np.argsort(events.customer[rows], kind="stable")]]
        self.customers = self.random.permutation(active)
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
        first = start + int(time[start:end].searchsorted(self.cut, side="right"))
        later = first + 1 + (time[first + 1 : end] > time[first : end - 1]).nonzero()[0]
        for row in [first] * (first > start) + self.random.permutation(later)[:_EACH].tolist():
            history = self._history(start, row)
            rows = row + self.worth[row:end].nonzero()[0]
            if purpose is Purpose.DISCOVER:
                rows = rows[~among(product[rows], history.product)]
            if len(rows) and history.shows_interest.any():
                now = self.cut if row == first else self.random.uniform(time[row - 1], time[row])
                yield Lesson(
                    Query(purpose, now, history), *self._gains(rows), 1.0 if row == first else _LATER
                )

    def _gains(self, rows: Ints) -> tuple[Ints, Floats]:
        """A product gains by the best that was done with it, and the sooner the more."""
        steps = 1.0 + np.unique(self.events.time[rows], return_inverse=True)[1]
        gain = self.worth[rows] / steps
        order = np.argsort(-gain)
        wanted, best = np.unique(self.events.product[rows[order]], return_index=True)
        return wanted, gain[order[best]]

    def _baskets(self, purpose: Purpose, start: int, end: int) -> Iterator[Lesson]:
        """The rest of a basket, given one or a few of its products, with or without the history."""
        basket, time = self.basket[start:end], self.events.time[start:end]
        numbers, sizes = np.unique(basket[(time > self.cut) & (basket >= 0)], return_counts=True)
        for number in np.tile(self.random.permutation(numbers[sizes > 1])[:_EACH], _EACH):
            rows = start + (basket == number).nonzero()[0]
            products = self.random.permutation(np.unique(self.events.product[rows]))
            if len(products) > 1:
                is_single = self.random.random() < _SINGLE
                given = 1 if is_single else self.random.integers(1, min(len(products), _LARGEST_CART))
                now = float(self.events.time[rows[0]])
                before = start + int(time.searchsorted(now - VISIT))
                history = self._history(start, before) if self.random.random() < _SIGNED_IN else NO_HISTORY
                wanted = np.sort(products[given:])
                yield Lesson(Query(purpose, now, history, products[:given]), wanted, np.ones(len(wanted)))

    def _history(self, start: int, end: int) -> History:
        return self.histories[max(start, end - LONGEST_HISTORY) : end]
