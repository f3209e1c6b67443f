"""Reads our tables into the engine's arrays."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import count, repeat
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Exists, F, FloatField, Max, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core.db import Epoch, batched, epoch, plain_rows
from recommender.core.ratings import on_engine_scale
from recommender.engine.algorithms.base import Algorithm
from recommender.engine.data import Dataset, Events, Product, Review
from recommender.engine.terms import Kind
from recommender.identity.counting import counted
from recommender.identity.opt_outs import objects_to_profiling
from recommender.models import Event, Listing, Rating
from recommender.models.base import fingerprint
from recommender.models.events import is_kind

_PAGE = 100_000
_COUNTED_LATELY = timedelta(days=7)


@dataclass(frozen=True)
class Snapshot:
    """A data set, and what ties it to the tables that it came from."""

    data: Dataset
    people: list[str]  # by customer; "" for a nameless order
    last_event: int
    last_rating: int
    after_event: int
    after_rating: int
    positions: dict[str, int]  # by product key, variants included

    def data_for(self, algorithm: Algorithm) -> Dataset:
        """With the reviews and traits that only some algorithms are worth reading for."""
        data = self.data
        if algorithm.reads_reviews:
            data = replace(data, reviews=self._reviews())
        if algorithm.reads_traits:
            data = replace(data, traits=self._traits())
        return data

    def news_for(self, algorithm: type[Algorithm]) -> Dataset:
        """For a refresh, with what its buyers did before where the algorithm reads that."""
        return replace(self.data, earlier=self._earlier()) if algorithm.reads_earlier else self.data

    def _earlier(self) -> Events:
        events, reader = self.data.events, _Reader(self.positions)
        buyers = {
            self.people[customer]: customer for customer in np.unique(events.customer[events.is_outcome])
        }
        for batch in batched(filter(None, buyers)):
            reader.read_events(
                Event.objects.filter(is_kind(Kind.PURCHASE.value), person__in=batch, pk__lte=self.after_event)
            )
            reader.read_ratings(Rating.objects.filter(person__in=batch, pk__lte=self.after_rating))
        earlier, people = reader.result(self.data.now)
        return replace(
            earlier, customer=np.array([buyers[person] for person in people], np.int32)[earlier.customer]
        )

    def _reviews(self) -> list[Review]:
        positions = {product.key: position for position, product in enumerate(self.data.products)}
        columns = "person", "product", Epoch("time"), "review"
        return [
            Review(positions[product], time, text)
            for page in _pages(counted(Rating.objects.exclude(review="")), 0, self.last_rating)
            for person, product, time, text in plain_rows(page.order_by("pk").values_list(*columns))
            if product in positions and not objects_to_profiling(person)
        ]

    def _traits(self) -> dict[int, Any]:
        customers = {person: position for position, person in enumerate(self.people) if person}
        found = (get_catalog().traits(batch).items() for batch in batched(customers))
        return {customers[person]: traits for batch in found for person, traits in batch}


def take_snapshot(after_event: int = 0, after_rating: int = 0, first: Sequence[str] = ()) -> Snapshot:
    """The events and ratings with higher ids than those given. The products `first` keep their positions."""
    now = epoch(timezone.now())
    last_event, last_rating = last_ids()
    products, positions = _products(first)
    reader = _Reader(positions)
    for page in _pages(counted(_news_after(after_event)), after_event, last_event):
        reader.read_events(page)
    for page in _pages(counted(Rating.objects.all()), after_rating, last_rating):
        reader.read_ratings(page)
    events, people = reader.result(now)
    data = Dataset(products, events, now, language=settings.LANGUAGE_CODE.partition("-")[0].lower())
    return Snapshot(data, people, last_event, last_rating, after_event, after_rating, positions)


def _news_after(after: int) -> QuerySet:
    """Algorithms count a person once for a product, but cannot know whom an earlier refresh has counted.

    So browsing that only repeats what was taken in lately is left out, or a persistent visitor would
    count again every few minutes.
    """
    events = Event.objects.all()
    if not after:
        return events
    same = {name: OuterRef(name) for name in ("person", "product")}
    lately = timezone.now() - _COUNTED_LATELY
    taken_in = events.filter(is_kind(OuterRef("kind")), pk__lte=after, time__gte=lately, **same)
    return events.filter(Q(kind=Kind.PURCHASE.value) | ~Exists(taken_in))


def last_ids() -> tuple[int, int]:
    last_event, last_rating = (
        model.objects.aggregate(last=Max("pk"))["last"] or 0 for model in (Event, Rating)
    )
    return last_event, last_rating


def _products(first: Sequence[str]) -> tuple[list[Product], dict[str, int]]:
    """In the order of their keys' hashes, so that no id breaks a tie. Variants share a position."""
    columns = "key", "title", "text", "brand", "category_lines", "price", Epoch("added")
    parents = Listing.objects.filter(listed=True, parent="").values_list(*columns)
    listed = {
        key: Product(key, title, text, brand, Listing.split(lines), price, added)
        for key, title, text, brand, lines, price, added in plain_rows(parents)
    }
    keys = [*first, *sorted(listed.keys() - set(first), key=fingerprint)]
    positions = {key: position for position, key in enumerate(keys)}
    for variant, parent in Listing.objects.exclude(parent="").values_list("key", "parent"):
        positions.setdefault(variant, positions.get(parent, -1))
    return [listed.get(key) or Product(key) for key in keys], positions


def _pages(rows: QuerySet, after: int, last: int) -> Iterator[QuerySet]:
    """The rows between two ids, a range at a time, so that no driver holds a whole table.

    Not by LIMIT: until PostgreSQL has analysed a table, it would sort all the rest of it for each page.
    """
    table = rows.model.objects
    while (first := table.filter(pk__gt=after).aggregate(first=Min("pk"))["first"]) and first <= last:
        after = min(first + _PAGE, last)
        yield rows.filter(pk__range=(first, after))


def _columns(rows: QuerySet, *columns: Any) -> list[tuple]:
    found = plain_rows(rows.order_by("pk").values_list(*columns))
    return list(zip(*found, strict=True)) if found else [()] * len(columns)


class _Reader:
    def __init__(self, positions: dict[str, int]) -> None:
        self.positions = positions
        # A nameless order is a customer of its own, under a key that is not text.
        self.customers: dict[object, int] = defaultdict(count().__next__)
        self.parts = [Events.of()]
        self.orders = [np.empty(0, np.int64)]

    def read_events(self, events: QuerySet) -> None:
        kept = Cast(F("quantity") - F("refunded"), FloatField())
        people, products, orders, *numbers = _columns(
            events, "person", "product", "order", Epoch("time"), "kind", kept, "seconds", "route"
        )
        names = "time", "kind", "quantity", "seconds", "route"
        self._add(people, products, orders, **dict(zip(names, numbers, strict=True)))

    def read_ratings(self, ratings: QuerySet) -> None:
        people, products, time, values = _columns(ratings, "person", "product", Epoch("time"), "value")
        rating = on_engine_scale(np.array(values))
        self._add(people, products, [None] * len(people), time=time, kind=Kind.RATING, rating=rating)

    def _add(self, people: Sequence[str], products: Sequence[str], orders: Sequence, **columns: Any) -> None:
        owners = list(zip(people, orders, strict=True))
        customer = [self.customers[owner[0] or owner] for owner in owners]
        product = list(map(self.positions.get, products, repeat(-1)))
        self.parts.append(Events.of(product=product, customer=customer, **columns))
        self.orders.append(np.array([hash(owner) if owner[1] else 0 for owner in owners], np.int64))

    def result(self, now: float) -> tuple[Events, list[str]]:
        """Without unknown products, refunds and objectors. Customers and orders are numbered in turn."""
        read = Events.joined(self.parts)
        np.minimum(read.time, now, out=read.time)
        keys = [key if isinstance(key, str) else "" for key in self.customers]
        objects = np.array(list(map(objects_to_profiling, keys)), bool)[read.customer]
        rows = np.flatnonzero((read.product >= 0) & (read.quantity > 0) & ~objects)
        rows = rows[np.argsort(read.time[rows], kind="stable")]
        events, orders = read[rows], np.concatenate(self.orders)[rows]
        events.order[orders != 0] = _renumber(orders[orders != 0])[0]
        events.customer[:], earlier = _renumber(events.customer)
        return events, [keys[number] for number in earlier.tolist()]


def _renumber(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers from 0 in order of first appearance, and the value behind each."""
    distinct, first, slot = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[slot], distinct[order]
