"""Events summed up by customer and product, each pair with a rating that was given or is implied."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Events, Floats, History, Ints, Mask
from recommender.engine.query import Query
from recommender.engine.terms import NEUTRAL_RATING, Kind

TOP_RATING = 5.0

_IMPLIED_RATINGS = {
    Kind.VIEW: 3.5,
    Kind.WISHLIST: 4.0,
    Kind.CART: 4.5,
    Kind.PURCHASE: TOP_RATING,
    Kind.RATING: 4.0,
}
_IMPLIED_BY_KIND = np.array([_IMPLIED_RATINGS[kind] for kind in Kind], np.float32)
# An event weighs (1 + the number of later event times) ** -_RECENCY_EXPONENT. Counting positions
# instead of seconds suits both a burst of clicks and yearly orders.
_RECENCY_EXPONENT = 0.7


@dataclass(frozen=True, eq=False)
class Interactions:
    """One row for each customer and product with an event, sorted by customer and then product."""

    customer: Ints
    product: Ints
    rating: Floats  # the latest one given, or else the highest implied
    given: Mask  # whether the rating was given, and not implied
    time: Floats  # of the latest event

    @classmethod
    def of(cls, events: History) -> Self:
        return cls.with_rows(events)[0]

    @classmethod
    def with_rows(cls, events: History) -> tuple[Self, Ints]:
        """Returns the interactions, and the row that each event went into."""
        pairs, row = np.unique(people_of(events) << 32 | events.product, return_inverse=True)
        customer = (pairs >> 32).astype(np.int32)
        product = pairs.astype(np.int32)  # the low 32 bits
        time = np.full(len(pairs), -np.inf)
        np.maximum.at(time, row, events.time)

        rating = np.zeros(len(pairs), np.float32)
        np.maximum.at(rating, row, _IMPLIED_BY_KIND[events.kind])
        rating_events = np.flatnonzero(~np.isnan(events.rating))
        latest_rating_event = np.full(len(pairs), -1)
        np.maximum.at(latest_rating_event, row[rating_events], rating_events)
        given = latest_rating_event >= 0
        rating[given] = events.rating[latest_rating_event[given]]
        return cls(customer, product, rating, given, time), row

    def __len__(self) -> int:
        return len(self.product)

    def __getitem__(self, rows: Mask | Ints) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in self.__dataclass_fields__))

    @property
    def is_liked(self) -> Mask:
        """A rating of 3 or less outweighs any view or purchase of that product."""
        return self.rating > NEUTRAL_RATING

    @property
    def liked(self) -> Self:
        return self[self.is_liked]

    def matrix(self, values: Floats | float, products: int) -> Sparse:
        """Returns a sparse (customers, products) matrix. Only customers with interactions get a row."""
        return incidence(self.customer, self.product, products, values)


def people_of(events: History) -> Ints:
    """Returns the customer of each event, which is 0 throughout one person's history."""
    if isinstance(events, Events):
        return events.customer.astype(np.int64)
    return np.zeros(len(events), np.int64)


def histories(events: Events, customers: Ints) -> Iterator[Events]:
    """Yields the events of each of these customers."""
    rows = np.argsort(events.customer, kind="stable")
    starts, ends = events.customer[rows].searchsorted([customers, customers + 1])
    return (events[rows[start:end]] for start, end in zip(starts, ends, strict=True))


def incidence(owner: Ints, product: Ints, products: int, values: Floats | float = 1.0) -> Sparse:
    """Returns a sparse (owners, products) matrix, a row for each distinct owner. Repeats are summed."""
    from scipy import sparse

    owners, row = np.unique(owner, return_inverse=True)
    return sparse.csr_matrix((np.full(len(row), values, np.float32), (row, product)), (len(owners), products))


def subject(query: Query) -> History:
    """Returns the events that a list is about: the history, or the context products as purchases."""
    if query.purpose.needs_products:
        return History.of(product=query.context, time=query.now)
    return query.history


def interests(query: Query, most: int = 100) -> tuple[Ints, Floats]:
    """Returns a query's seed products, strongest first, and their weights by rating, repeats and recency."""
    history = subject(query)
    interactions, row = Interactions.with_rows(history)
    times, time_rank = np.unique(history.time, return_inverse=True)
    event_weights = (len(times) - time_rank) ** -_RECENCY_EXPONENT
    recency = np.bincount(row, event_weights, len(interactions))
    weights = recency * (interactions.rating - NEUTRAL_RATING) / (TOP_RATING - NEUTRAL_RATING)
    count = min(most, np.count_nonzero(weights > 0))
    best = np.argsort(-weights, kind="stable")[:count]
    return interactions.product[best], weights[best].astype(np.float32)
