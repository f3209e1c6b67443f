"""A shop's history as arrays. Products and customers are positions, whose order means nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from recommender.engine.filters import Attributes
from recommender.engine.terms import NEUTRAL_RATING, POPULAR_WITHIN, Kind, Need

T = TypeVar("T")

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]
Traits = Mapping[str, str | float]


# Each column's type, and its value where an event does not say.
_COLUMNS: dict[str, tuple[type, float]] = {
    "product": (np.int32, -1),
    "kind": (np.int8, Kind.PURCHASE),
    "time": (np.float64, 0),
    "quantity": (np.float32, 1),
    "rating": (np.float32, np.nan),
    "seconds": (np.float32, 0),
    "route": (np.int8, 0),
    "customer": (np.int32, 0),
    "order": (np.int32, -1),
}


def concatenated(kind: Any, parts: Sequence[T]) -> T:
    """A dataclass of arrays that holds one part after the other."""
    columns = ([getattr(part, name) for part in parts] for name in kind.__dataclass_fields__)
    return kind(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class History:
    """One person's events, oldest first."""

    product: Ints
    kind: Ints
    time: Floats  # Unix seconds
    quantity: Floats
    rating: Floats  # from 1 to 5 whatever the shop's scale, NaN for other kinds
    seconds: Floats  # reading time, 0 where unknown
    route: Ints

    @classmethod
    def of(cls, **columns: Any) -> Self:
        """Builds events from sequences or single values. Columns left out get their defaults."""
        size = len(columns.get("product", ()))
        arrays: dict[str, Any] = {
            name: np.empty(size, _COLUMNS[name][0]) for name in cls.__dataclass_fields__
        }
        for name, array in arrays.items():
            array[:] = columns.get(name, _COLUMNS[name][1])
        return cls(**arrays)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return concatenated(cls, parts)

    def __len__(self) -> int:
        return len(self.product)

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in self.__dataclass_fields__))

    @property
    def shows_interest(self) -> Mask:
        """Whether each event counts as interest. A rating of 3 or less cancels all with that product."""
        is_low_rating = self.rating <= NEUTRAL_RATING
        if not is_low_rating.any():
            return ~is_low_rating
        pairs = self.customer_product_pairs()
        # `np.isin` would sort all the pairs, in several times their memory.
        disliked = np.sort(pairs[is_low_rating])
        return disliked.take(disliked.searchsorted(pairs), mode="clip") != pairs

    def customer_product_pairs(self) -> Ints:
        """Returns a number for each event, equal for those of one customer with one product."""
        return self.product

    @property
    def is_outcome(self) -> Mask:
        """What a shop hopes for: a purchase, or a good rating."""
        return (self.kind == Kind.PURCHASE.value) | (self.rating > NEUTRAL_RATING)


@dataclass(frozen=True, eq=False)
class Events(History):
    """Everyone's events, oldest first. An order placed by nobody known is a customer of its own."""

    customer: Ints
    order: Ints  # -1 outside an order

    def customer_product_pairs(self) -> Ints:
        return (self.customer.astype(np.int64) << 32) + self.product


@dataclass(frozen=True, slots=True)
class Product:
    key: str
    title: str = ""
    text: str = ""
    brand: str = ""
    categories: Sequence[str] = ()  # from the widest to the narrowest
    price: float | None = None
    added: float | None = None  # Unix seconds; None if it was there before the app
    also_in: Sequence[Sequence[str]] = ()  # further paths of categories
    attributes: Attributes = field(default_factory=dict)


@dataclass(frozen=True)
class Review:
    product: int
    time: float
    text: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """All that is known at the moment `now`."""

    products: Sequence[Product]
    events: Events
    now: float
    reviews: Sequence[Review] = ()
    traits: Mapping[int, Traits] = field(default_factory=dict)  # by customer
    language: str = "en"  # the shop's, as an ISO 639-1 code
    earlier: Events = field(default_factory=Events.of)  # in a refresh: what its buyers did before it
    sample_share: float = 1.0  # of the shop's events, where a memory limit has left out the others

    @cached_property
    def customer_count(self) -> int:
        return int(self.events.customer.max(initial=-1)) + 1

    def until(self, cut: float) -> Self:
        """What was known at an earlier moment."""
        known = int(np.searchsorted(self.events.time, cut, side="right"))
        reviews = [review for review in self.reviews if review.time <= cut]
        return replace(self, events=self.events[:known], reviews=reviews, now=cut)

    def since(self, start: float) -> Self:
        return replace(self, events=self.events[int(np.searchsorted(self.events.time, start)) :])

    def events_without_repeats(self) -> Events:
        """Returns a refresh's events, less those of customers who bought or rated that product lately.

        A model has counted those customers already.
        """
        lately = self.earlier[self.earlier.time > self.now - POPULAR_WITHIN]
        return self.events[~np.isin(self.events.customer_product_pairs(), lately.customer_product_pairs())]

    def has(self, need: Need) -> bool:
        events = self.events
        match need:
            case Need.EVENTS:
                return bool(events.shows_interest.any())
            case Need.PURCHASES:
                return bool((events.kind == Kind.PURCHASE).any())
            case Need.OUTCOMES:
                return bool(events.is_outcome.any())
            case Need.CO_OCCURRENCE:
                liked = events[events.shows_interest]
                one_each = np.zeros(self.customer_count, np.int32)
                one_each[liked.customer] = liked.product
                return bool((one_each[liked.customer] != liked.product).any())
            case Need.TEXT:
                return any(product.title or product.text for product in self.products)
            case Need.GROUPS:
                return any(product.brand or product.categories for product in self.products)
