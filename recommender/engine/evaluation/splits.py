"""Temporal splits: a past to train on, and test queries that the later events label."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.data import Dataset, Events, Ints, Mask
from recommender.engine.interactions import histories
from recommender.engine.query import Query
from recommender.engine.terms import Kind, Purpose

MIN_QUERIES = 20  # a mean over fewer test queries says nothing


@dataclass(frozen=True, eq=False)
class LabelledQuery:
    """A test query, and the products that the customer went on to want."""

    query: Query
    wanted: Ints
    returning: bool  # whether the customer has events before the cut


@dataclass(frozen=True, eq=False)
class Split:
    data: Dataset
    cut: float  # Unix seconds; events at this time belong to the past

    @classmethod
    def latest(cls, data: Dataset, share: float) -> Self:
        """Holds out about this share of the events. Events with the same time stay on one side."""
        times = data.events.time
        if not len(times):
            return cls(data, data.now)
        before_last_time = int(np.searchsorted(times, times[-1]))
        past_count = min(int(len(times) * (1 - share)), before_last_time)
        return cls(data, float(times[max(past_count - 1, 0)]))

    @cached_property
    def past(self) -> Dataset:
        return self.data.until(self.cut)

    @cached_property
    def future(self) -> Events:
        return self.data.events[len(self.past.events) :]

    def queries(self, purpose: Purpose, limit: int, count: int = 10) -> list[LabelledQuery]:
        """Returns up to `limit` test queries for lists of `count`, each of another random customer."""
        queries: list[LabelledQuery] = []
        for events in self._test_customers():
            if len(queries) == limit:
                break
            if purpose.needs_products:
                labelled = self._product_query(events, purpose, count)
            else:
                labelled = self._personal_query(events, purpose, count)
            if len(labelled.wanted):
                queries.append(labelled)
        return queries

    def _test_customers(self) -> Iterator[Events]:
        """Yields all the events of each customer who wanted something after the cut, in a seeded order."""
        customers = np.unique(self.future.customer[self._is_wanted(self.future)])
        return histories(self.data.events, np.random.default_rng(0).permutation(customers))

    def _is_wanted(self, events: Events) -> Mask:
        """Marks purchases and good ratings, or any interest if none of those follow the cut.

        A purchase that the customer rated low was not wanted.
        """
        if self._has_outcomes:
            return events.is_outcome & events.shows_interest
        return events.shows_interest

    @cached_property
    def _has_outcomes(self) -> bool:
        return bool(self.future.is_outcome.any())

    def _product_query(self, events: Events, purpose: Purpose, count: int) -> LabelledQuery:
        later = events[(events.time > self.cut) & events.shows_interest]
        if purpose is Purpose.COMPLEMENTS:
            context, wanted = _split_first_order(later)
        else:
            context, wanted = _first_and_next_product(later)
        query = Query(purpose, self.cut, context=context, count=count)
        return LabelledQuery(query, wanted, returning=bool(events.time[0] <= self.cut))

    def _personal_query(self, events: Events, purpose: Purpose, count: int) -> LabelledQuery:
        returning = bool(events.time[0] <= self.cut)
        is_wanted = self._is_wanted(events)
        # A new customer has no past, so their history is what they did before their last wanted event.
        is_known = events.time <= self.cut if returning else events.time < events.time[is_wanted][-1]
        history = events[is_known]

        wanted = np.unique(events.product[is_wanted & ~is_known])
        if purpose is Purpose.DISCOVER:
            wanted = np.setdiff1d(wanted, history.product)
        elif purpose is Purpose.BUY_AGAIN:
            wanted = np.intersect1d(wanted, history.product[history.kind == Kind.PURCHASE])
        now = float(history.time.max(initial=self.cut))
        traits = self.data.traits.get(int(events.customer[0]), {})
        return LabelledQuery(Query(purpose, now, history, count=count, traits=traits), wanted, returning)


def _split_first_order(events: Events) -> tuple[Ints, Ints]:
    """Returns one random product of the customer's first order, and the others."""
    lines = events[(events.kind == Kind.PURCHASE) & (events.order >= 0)]
    if not len(lines):
        return lines.product, lines.product
    basket = np.unique(lines.product[lines.order == lines.order[0]])
    shuffled = np.random.default_rng(seed=basket).permutation(basket)
    return shuffled[:1], shuffled[1:]


def _first_and_next_product(events: Events) -> tuple[Ints, Ints]:
    """Returns the customer's first product, and the first other one that they turned to later."""
    if not len(events):
        return events.product, events.product
    is_next = (events.product != events.product[0]) & (events.time > events.time[0])
    return events.product[:1], events.product[is_next][:1]
