"""Turns held-out events into queries with known answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.auto.event_clock import SESSION_GAP, basket_ids
from recommender.engine.arrays.top_k import among
from recommender.engine.data import Events, Floats, History, Ints
from recommender.engine.query import NO_HISTORY, Query
from recommender.engine.terms import LONGEST_HISTORY, Kind, Purpose

# Where few customers are held out, each gives more queries.
_MIN_QUERIES_PER_CUSTOMER = 4
_MAX_QUERIES_PER_CUSTOMER = 16
_WANTED_QUERIES = 1500
_KIND_GAINS = np.array(
    [{Kind.VIEW: 0.15, Kind.WISHLIST: 0.3, Kind.CART: 0.4}.get(kind, 1.0) for kind in Kind]
)
_LATER_QUERY_WEIGHT = 0.5  # against the query at the cut itself
_SINGLE_PRODUCT_SHARE = 0.7  # of the basket queries; the others give several products
_WITH_HISTORY_SHARE = 0.3  # of the basket queries
_MAX_CONTEXT = 10
# A query's loss grows with its relevant products, so a few wholesale orders would outweigh all the others.
_BASKET_SIZE_DAMPING = 0.25


@dataclass(frozen=True, eq=False)
class TrainingQuery:
    """A query that holds only what happened up to its `now`, and the products that were chosen next."""

    query: Query
    relevant: Ints  # sorted
    gain: Floats  # of each relevant product
    customer: int
    weight: float = 1.0


class HeldOutEvents:
    """The events between a cut and an end, with the earlier history of their customers."""

    def __init__(self, events: Events, cut: float, end: float) -> None:
        self.cut = cut
        self.random = np.random.default_rng(0)
        events = events[: int(np.searchsorted(events.time, end, side="right"))]
        active = np.unique(events.customer[(events.time > cut) & events.shows_interest])
        rows = np.flatnonzero(np.isin(events.customer, active))
        events = events[rows[np.argsort(events.customer[rows], kind="stable")]]

        self.events = events  # sorted by customer, then by time
        self.customers = self.random.permutation(active)
        wanted_each = _WANTED_QUERIES // max(len(active), 1)
        self.queries_per_customer = min(
            max(wanted_each, _MIN_QUERIES_PER_CUSTOMER), _MAX_QUERIES_PER_CUSTOMER
        )
        self.histories = History(*(getattr(events, name) for name in History.__dataclass_fields__))
        self.gain = _KIND_GAINS[events.kind] * events.shows_interest
        self.basket = np.where(events.shows_interest, basket_ids(events), -1)

    def queries(self, purpose: Purpose, customers: Ints) -> Iterator[TrainingQuery]:
        """Yields everyone's first query, then everyone's second, so that stopping early favours nobody."""
        queries_of = self._basket_queries if purpose is Purpose.COMPLEMENTS else self._history_queries
        starts, ends = np.searchsorted(self.events.customer, [customers, customers + 1]).tolist()
        by_customer = [queries_of(purpose, start, end) for start, end in zip(starts, ends, strict=True)]
        for _ in range(self.queries_per_customer):
            for queries in by_customer:
                query = next(queries, None)
                if query:
                    yield query

    def _history_queries(self, purpose: Purpose, start: int, end: int) -> Iterator[TrainingQuery]:
        """Yields what one customer did after the cut, and then after some random later moments."""
        time, product = self.events.time, self.events.product
        first_held_out = start + int(time[start:end].searchsorted(self.cut, side="right"))
        is_later = time[first_held_out + 1 : end] > time[first_held_out : end - 1]
        later_rows = first_held_out + 1 + is_later.nonzero()[0]
        split_rows = self.random.permutation(later_rows)[: self.queries_per_customer].tolist()
        if first_held_out > start:
            split_rows.insert(0, first_held_out)

        for row in split_rows:
            history = self._history(start, row)
            future = row + self.gain[row:end].nonzero()[0]
            if purpose is Purpose.DISCOVER:
                future = future[~among(product[future], history.product)]
            if not len(future) or not history.shows_interest.any():
                continue
            if row == first_held_out:
                now, weight = self.cut, 1.0
            else:
                now, weight = self.random.uniform(time[row - 1], time[row]), _LATER_QUERY_WEIGHT
            relevant, gain = self._relevance(future)
            yield TrainingQuery(
                Query(purpose, now, history), relevant, gain, self.events.customer[start], weight
            )

    def _relevance(self, rows: Ints) -> tuple[Ints, Floats]:
        """Returns the products of these events, each with the gain of its best. Sooner ones gain more."""
        _, moment = np.unique(self.events.time[rows], return_inverse=True)
        gain = self.gain[rows] / (1.0 + moment)
        best_first = np.argsort(-gain)
        products, best = np.unique(self.events.product[rows[best_first]], return_index=True)
        return products, gain[best_first[best]]

    def _basket_queries(self, purpose: Purpose, start: int, end: int) -> Iterator[TrainingQuery]:
        """Yields queries for the rest of one customer's baskets, given one or a few of their products."""
        basket, time = self.basket[start:end], self.events.time[start:end]
        baskets, sizes = np.unique(basket[(time > self.cut) & (basket >= 0)], return_counts=True)
        chosen = self.random.permutation(baskets[sizes > 1])[: self.queries_per_customer]
        for basket_id in np.tile(chosen, self.queries_per_customer):
            rows = start + (basket == basket_id).nonzero()[0]
            products = self.random.permutation(np.unique(self.events.product[rows]))
            if len(products) < 2:
                continue
            given = 1
            if self.random.random() >= _SINGLE_PRODUCT_SHARE:
                given = int(self.random.integers(1, min(len(products), _MAX_CONTEXT)))
            now = float(self.events.time[rows[0]])
            history = NO_HISTORY
            if self.random.random() < _WITH_HISTORY_SHARE:
                history = self._history(start, start + int(time.searchsorted(now - SESSION_GAP)))
            relevant = np.sort(products[given:])
            query = Query(purpose, now, history, products[:given])
            weight = len(relevant) ** -_BASKET_SIZE_DAMPING
            yield TrainingQuery(query, relevant, np.ones(len(relevant)), self.events.customer[start], weight)

    def _history(self, start: int, end: int) -> History:
        return self.histories[max(start, end - LONGEST_HISTORY) : end]
