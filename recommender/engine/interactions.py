"""What people think of products: the rating that they gave, or the one that their events imply."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Events, Floats, History, Ints, Mask
from recommender.engine.query import Query
from recommender.engine.terms import NEUTRAL_RATING, Kind

TOP_RATING = 5.0

_IMPLIED = {Kind.VIEW: 3.5, Kind.WISHLIST: 4.0, Kind.CART: 4.5, Kind.PURCHASE: TOP_RATING, Kind.RATING: 4.0}
_IMPLIED_BY_KIND = np.array([_IMPLIED[kind] for kind in Kind], np.float32)
_FADING = 0.7  # an event counts (1 + later moments) ** -_FADING, which suits clicks and yearly orders alike


@dataclass(frozen=True, eq=False)
class Interactions:
    """One row for each customer and product that met, sorted by customer and then product."""

    customer: Ints
    product: Ints
    rating: Floats  # the latest one given, or else the highest implied
    given: Mask
    time: Floats  # of the latest event

    @classmethod
    def of(cls, events: History) -> Self:
        return cls.with_rows(events)[0]

    @classmethod
    def with_rows(cls, events: History) -> tuple[Self, Ints]:
        """Also says which row each event went into."""
        pairs, row = np.unique(people_of(events) << 32 | events.product, return_inverse=True)
        rating, time = np.zeros(len(pairs), np.float32), np.full(len(pairs), -np.inf)
        np.maximum.at(rating, row, _IMPLIED_BY_KIND[events.kind])
        np.maximum.at(time, row, events.time)
        rated, latest = np.flatnonzero(~np.isnan(events.rating)), np.full(len(pairs), -1)
        np.maximum.at(latest, row[rated], rated)
        given = latest >= 0
        rating[given] = events.rating[latest[given]]
        return cls((pairs >> 32).astype(np.int32), pairs.astype(np.int32), rating, given, time), row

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
        """Customers × products, with a row only for each customer who is here."""
        return incidence(self.customer, self.product, products, values)


def people_of(events: History) -> Ints:
    """The customer of each event, which is 0 throughout one person's history."""
    return events.customer.astype(np.int64) if isinstance(events, Events) else np.zeros(len(events), np.int64)


def histories(events: Events, customers: Ints) -> Iterator[Events]:
    """The events of each of these customers."""
    rows = np.argsort(events.customer, kind="stable")
    starts, ends = events.customer[rows].searchsorted([customers, customers + 1])
    return (events[rows[start:end]] for start, end in zip(starts, ends, strict=True))


def incidence(owner: Ints, product: Ints, products: int, values: Floats | float = 1.0) -> Sparse:
    """A sparse matrix with a row for each distinct owner, in their order. Repeated entries are summed."""
    from scipy import sparse

    owners, row = np.unique(owner, return_inverse=True)
    return sparse.csr_matrix((np.full(len(row), values, np.float32), (row, product)), (len(owners), products))


def subject(query: Query) -> History:
    """The events that a list is about. Given products stand as the purchases of an unknown customer."""
    return (
        History.of(product=query.context, time=query.now) if query.purpose.needs_products else query.history
    )


def interests(query: Query, most: int = 100) -> tuple[Ints, Floats]:
    """The products that a list should follow, strongest first, weighted by rating, repeats and recency."""
    history = subject(query)
    opinions, row = Interactions.with_rows(history)
    moments, moment = np.unique(history.time, return_inverse=True)
    presence = np.bincount(row, (len(moments) - moment) ** -_FADING, len(opinions))
    weight = presence * (opinions.rating - NEUTRAL_RATING) / (TOP_RATING - NEUTRAL_RATING)
    best = np.argsort(-weight, kind="stable")[: min(most, np.count_nonzero(weight > 0))]
    return opinions.product[best], weight[best].astype(np.float32)
