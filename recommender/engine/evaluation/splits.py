"""Cuts a history at a moment: a past to learn from, and questions that what followed answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from recommender.engine.data import Dataset, Events, Ints
from recommender.engine.interactions import histories
from recommender.engine.query import Query
from recommender.engine.terms import Kind, Purpose

FEWEST_CASES = 20  # below this, a figure says nothing


@dataclass(frozen=True, eq=False)
class Case:
    """A question, and the products that turned out to be the right answer."""

    query: Query
    wanted: Ints
    returning: bool  # whether the customer was there before the cut


@dataclass(frozen=True, eq=False)
class Split:
    data: Dataset
    cut: float

    @classmethod
    def latest(cls, data: Dataset, share: float) -> Self:
        """Holds out about this share of the events. Those of one moment stay on one side."""
        time = data.events.time
        if not len(time):
            return cls(data, data.now)
        earlier = int(np.searchsorted(time, time[-1]))
        return cls(data, float(time[max(min(int(len(time) * (1 - share)), earlier) - 1, 0)]))

    @cached_property
    def past(self) -> Dataset:
        return self.data.until(self.cut)

    @cached_property
    def future(self) -> Events:
        return self.data.events[len(self.past.events) :]

    def cases(self, purpose: Purpose, most: int, count: int = 10) -> list[Case]:
        """Up to `most` cases, one for each of a fixed random choice of customers."""
        made = (self._case(events, purpose, count) for events in self._customers())
        return list(islice((case for case in made if len(case.wanted)), most))

    def _customers(self) -> Iterator[Events]:
        """All the events of each customer who did what the shop hopes for after the cut."""
        later = self.future
        customers = np.unique(
            later.customer[later.is_outcome if self._has_outcomes else later.shows_interest]
        )
        return histories(self.data.events, np.random.default_rng(0).permutation(customers))

    @cached_property
    def _has_outcomes(self) -> bool:
        return bool(self.future.is_outcome.any())

    def _case(self, events: Events, purpose: Purpose, count: int) -> Case:
        returning = bool(events.time[0] <= self.cut)
        if purpose.needs_products:
            pair = _basket if purpose is Purpose.COMPLEMENTS else _next_product
            context, wanted = pair(events[(events.time > self.cut) & events.shows_interest])
            return Case(Query(purpose, self.cut, context=context, count=count), wanted, returning)

        is_wanted = events.is_outcome if self._has_outcomes else events.shows_interest
        # A new customer is asked just before their last wanted event, with what they did up to then.
        known = events.time <= self.cut if returning else events.time < events.time[is_wanted][-1]
        history, wanted = events[known], np.unique(events.product[is_wanted & ~known])
        if purpose is Purpose.DISCOVER:
            wanted = np.setdiff1d(wanted, history.product)
        elif purpose is Purpose.BUY_AGAIN:
            wanted = np.intersect1d(wanted, history.product[history.kind == Kind.PURCHASE])
        now = float(history.time.max(initial=self.cut))
        traits = self.data.traits.get(int(events.customer[0]), {})
        return Case(Query(purpose, now, history, count=count, traits=traits), wanted, returning)


def _basket(events: Events) -> tuple[Ints, Ints]:
    """One product of the customer's first order, and the others."""
    lines = events[(events.kind == Kind.PURCHASE) & (events.order >= 0)]
    basket = np.unique(lines.product[lines.order == lines.order[0]]) if len(lines) else lines.product
    basket = np.random.default_rng(basket).permutation(basket)
    return basket[:1], basket[1:]


def _next_product(events: Events) -> tuple[Ints, Ints]:
    """The customer's first product, and the next other one that they turned to at a later moment."""
    others = (events.product != events.product[0]) & (events.time > events.time[0])
    return events.product[:1], events.product[others][:1]
