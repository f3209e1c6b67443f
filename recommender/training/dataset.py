"""Reads our tables into the engine's arrays."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, cached_property
from itertools import compress, count, repeat
from operator import itemgetter
from sys import intern
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from numpy.dtypes import StringDType

from recommender.catalog import get_catalog
from recommender.core.db import Epoch, batched, epoch, plain_rows
from recommender.core.ratings import on_engine_scale
from recommender.engine.algorithms.base import Algorithm
from recommender.engine.arrays.top_k import among
from recommender.engine.data import Dataset, Events, Mask, Product, Review
from recommender.engine.exclusions import withdrawn_products
from recommender.engine.items.index import ItemIndex
from recommender.engine.terms import Kind
from recommender.engine.threads import limit_threads
from recommender.identity.counting import counted
from recommender.identity.opt_outs import objects_to_profiling
from recommender.models import Event, Fee, Rating, StoredProduct
from recommender.models.base import fingerprint
from recommender.models.events import NET_QUANTITY, is_kind
from recommender.training.sampling import Sample, choose_sample
from recommender.training.watermarks import IdWatermark, NewRows, find_new_rows

_PAGE = 20_000
_LATE_IDS_PER_QUERY = 400  # each stands in the query twice
_COUNTED_LATELY = timedelta(days=7)


@dataclass(frozen=True)
class Snapshot:
    """A data set, and what ties it to the tables that it came from."""

    data: Dataset
    people: np.ndarray  # each customer's key; "" for a nameless order
    events: NewRows
    ratings: NewRows
    positions: dict[str, int]  # by product key, variants included
    sample: Sample

    @property
    def last_event(self) -> int:
        return self.events.after.last_id

    @property
    def last_rating(self) -> int:
        return self.ratings.after.last_id

    @property
    def id_gaps(self) -> dict[str, Any]:
        """The gaps of both watermarks, to be stored with a model."""
        return {"events": self.events.after.gaps, "ratings": self.ratings.after.gaps}

    def data_for(self, algorithm: Algorithm) -> Dataset:
        """Returns the data set, with reviews and customers' traits if the algorithm uses them."""
        data = self.data
        if algorithm.reads_reviews:
            data = replace(data, reviews=self._reviews())
        if algorithm.reads_traits:
            data = replace(data, traits=self._traits())
        return data

    @cached_property
    def items(self) -> ItemIndex:
        """The index that all models of this snapshot share."""
        with limit_threads():
            return ItemIndex.of(self.data)

    @cached_property
    def increment(self) -> Dataset:
        """A refresh's data set, with its buyers' earlier history."""
        return replace(self.data, earlier=self._earlier_outcomes())

    def _earlier_outcomes(self) -> Events:
        """Returns the purchases and ratings that the model already has from this snapshot's buyers."""
        events = self.data.events
        reader = _EventReader(self.positions)
        buyers = {}
        for customer in np.unique(events.customer[events.is_outcome]):
            buyers[self.people[customer]] = customer
        for batch in batched(filter(None, buyers)):
            purchases = Event.objects.filter(is_kind(Kind.PURCHASE.value), person__in=batch)
            reader.read_events(purchases, self.events.before)
            reader.read_ratings(Rating.objects.filter(person__in=batch), self.ratings.before)
            if reader.row_count > self.sample.max_rows:
                break  # the other buyers count as new until the next training
        earlier, people = reader.result(self.data.now)
        snapshot_customer = np.array([buyers[person] for person in people], np.int32)
        return replace(earlier, customer=snapshot_customer[earlier.customer])

    def _reviews(self) -> list[Review]:
        positions = {product.key: position for position, product in enumerate(self.data.products)}
        columns = "person", "product", Epoch("time"), "review"
        reviews = []
        with_review = counted(Rating.objects.filter(self.sample.ratings).exclude(review=""))
        for page in _pages(with_review, 0, self.last_rating):
            for person, product, time, text in plain_rows(page.order_by("pk").values_list(*columns)):
                if product in positions and not objects_to_profiling(person):
                    reviews.append(Review(positions[product], time, text))
        return reviews

    def _traits(self) -> dict[int, Any]:
        customers = {person: position for position, person in enumerate(self.people) if person}
        traits = {}
        for batch in batched(customers):
            for person, values in get_catalog().traits(batch).items():
                traits[customers[person]] = values
        return traits


def take_snapshot() -> Snapshot:
    """Reads the catalogue and the whole history, or as much of it as the memory limit allows."""
    return read_snapshot(find_new_rows(Event, IdWatermark()), find_new_rows(Rating, IdWatermark()))


def read_snapshot(events: NewRows, ratings: NewRows, first: Sequence[str] = ()) -> Snapshot:
    """Reads the catalogue and these rows. The products `first` keep their positions."""
    now = epoch(timezone.now())
    products, positions = _products(first)
    sample = choose_sample(events, ratings, len(products))
    reader = _EventReader(positions)

    for ids in batched(events.late_ids, _LATE_IDS_PER_QUERY):
        reader.read_events(counted(_without_repeats(events.before, ids)).filter(pk__in=ids), events.after)
    sampled_events = counted(_without_repeats(events.before)).filter(sample.events)
    for page in _pages(sampled_events, events.before.last_id, events.after.last_id):
        reader.read_events(page, events.after)

    counted_ratings = counted(Rating.objects.all())
    for ids in batched(ratings.late_ids, _LATE_IDS_PER_QUERY):
        reader.read_ratings(counted_ratings.filter(pk__in=ids), ratings.after)
    for page in _pages(counted_ratings.filter(sample.ratings), ratings.before.last_id, ratings.after.last_id):
        reader.read_ratings(page, ratings.after)

    history, people = reader.result(now)
    language = settings.LANGUAGE_CODE.partition("-")[0].lower()
    data = Dataset(products, history, now, language=language, sample_share=sample.share)
    return Snapshot(data, people, events, ratings, positions, sample)


def _without_repeats(taken_in: IdWatermark, late_ids: Sequence[int] = ()) -> QuerySet:
    """Returns the events, less browsing that only repeats what the model has taken in lately.

    Algorithms count a person once for a product, but cannot know whom an earlier refresh has counted.
    Without this, a persistent visitor would count again every few minutes.
    """
    events = Event.objects.all()
    if not taken_in.last_id:
        return events
    earlier = events.filter(
        is_kind(OuterRef("kind")),
        person=OuterRef("person"),
        product=OuterRef("product"),
        pk__lte=taken_in.last_id,
        time__gte=timezone.now() - _COUNTED_LATELY,
    ).exclude(pk__in=late_ids)
    return events.filter(Q(kind=Kind.PURCHASE.value) | ~Exists(earlier))


def _products(first: Sequence[str]) -> tuple[list[Product], dict[str, int]]:
    """Returns the products, and the position of each key. A variant has its parent's position.

    After `first`, they are in the order of their keys' hashes, so that ids break no ties.
    """
    columns = "key", "title", "text", "brand", "category_lines", "price", "also_in", "attributes"
    added = Epoch(Coalesce("added_by_shop", "added"))
    parents = StoredProduct.objects.filter(listed=True, parent="").values_list(*columns, added)
    categories_of = cache(StoredProduct.split)  # the products of a category share one list
    listed = {}
    for key, title, text, brand, lines, price, also_in, attributes, time in parents:
        listed[key] = Product(
            key, title, text, intern(brand), categories_of(lines), price, time, also_in or (), attributes
        )
    keys = [*first, *sorted(listed.keys() - set(first), key=fingerprint)]
    positions = {key: position for position, key in enumerate(keys)}
    positions.update(dict.fromkeys(Fee.keys(), -1))  # as for an unknown product, their events are left out
    for variant, parent in StoredProduct.objects.exclude(parent="").values_list("key", "parent"):
        positions.setdefault(variant, positions.get(parent, -1))
    return [listed.get(key) or Product(key) for key in keys], positions


def _pages(rows: QuerySet, after: int, last: int) -> Iterator[QuerySet]:
    """Yields the rows between two ids, a range at a time, so that no driver holds a whole table.

    LIMIT would be slow: until PostgreSQL has analysed a table, it sorts all the rest of it for each page.
    """
    table = rows.model.objects
    while after < last:
        first = table.filter(pk__gt=after).aggregate(first=Min("pk"))["first"]
        if first is None or first > last:
            return
        after = min(first + _PAGE, last)
        yield rows.filter(pk__range=(first, after))


def _columns(rows: QuerySet, watermark: IdWatermark, *columns: Any) -> list[list]:
    """Returns the columns of those rows that the watermark stands for."""
    found = plain_rows(rows.filter(pk__lte=watermark.last_id).order_by("pk").values_list("pk", *columns))
    if watermark.gaps:
        # A row that has appeared in a gap since the watermark was set is left to the next refresh.
        found = list(compress(found, ~watermark.in_gaps([row[0] for row in found])))
    # `zip(*found)` would make an iterator for each row, and so set off many full garbage collections.
    return [list(map(itemgetter(place), found)) for place in range(1, len(columns) + 1)]


class _EventReader:
    """Gathers pages of events and ratings into one `Events`."""

    def __init__(self, positions: dict[str, int]) -> None:
        self.positions = positions
        # A nameless order is a customer of its own, under a key that is not text.
        self.customers: dict[object, int] = defaultdict(count().__next__)
        self.row_count = 0
        self.parts = [Events.of()]
        self.orders = [np.empty(0, np.int64)]

    def read_events(self, events: QuerySet, watermark: IdWatermark) -> None:
        people, products, orders, *numbers = _columns(
            events,
            watermark,
            "person",
            "product",
            "order",
            Epoch("time"),
            "kind",
            NET_QUANTITY,
            "seconds",
            "route",
        )
        names = "time", "kind", "quantity", "seconds", "route"
        self._add(people, products, orders, **dict(zip(names, numbers, strict=True)))

    def read_ratings(self, ratings: QuerySet, watermark: IdWatermark) -> None:
        people, products, time, values = _columns(
            ratings, watermark, "person", "product", Epoch("time"), "value"
        )
        rating = on_engine_scale(np.array(values))
        self._add(people, products, [None] * len(people), time=time, kind=Kind.RATING, rating=rating)

    def _add(self, people: Sequence[str], products: Sequence[str], orders: Sequence, **columns: Any) -> None:
        owners = list(zip(people, orders, strict=True))
        customer = [self.customers[owner[0] or owner] for owner in owners]
        product = list(map(self.positions.get, products, repeat(-1)))
        self.row_count += len(product)
        self.parts.append(Events.of(product=product, customer=customer, **columns))
        self.orders.append(np.array([hash(owner) if owner[1] else 0 for owner in owners], np.int64))

    def result(self, now: float) -> tuple[Events, np.ndarray]:
        """Returns the events in order of time, and the key of each customer.

        Unknown and withdrawn products, refunds and people who object to profiling are left out. Customers
        and orders are numbered in order of first appearance. The reader is emptied, to free its memory.
        """
        read = Events.joined(self.parts)
        self.parts.clear()
        np.minimum(read.time, now, out=read.time)
        keys = [key if isinstance(key, str) else "" for key in self.customers]
        self.customers.clear()
        objects = np.array([key != "" and objects_to_profiling(key) for key in keys], bool)[read.customer]
        rows = np.flatnonzero((read.product >= 0) & (read.quantity > 0) & ~objects & ~_is_withdrawn(read))
        rows = rows[np.argsort(read.time[rows], kind="stable")]
        events, orders = read[rows], np.concatenate(self.orders)[rows]
        del read, rows  # renumbering needs the room
        events.order[orders != 0] = _renumber(orders[orders != 0])[0]
        events.customer[:], earlier = _renumber(events.customer)
        # As Python strings, the keys would take several times the memory for the whole of a training.
        return events, np.array([keys[number] for number in earlier.tolist()], StringDType())


def _is_withdrawn(events: Events) -> Mask:
    """Returns which events, ratings aside, are with a product that their customer returned or unsaved."""
    pairs = events.customer_product_pairs()
    rows = np.flatnonzero(among(pairs, pairs[events.quantity <= 0]))
    rows = rows[np.argsort(events.time[rows], kind="stable")]
    columns = pairs[rows].tolist(), events.kind[rows].tolist(), events.quantity[rows].tolist()
    withdrawn = withdrawn_products(zip(*columns, strict=True))
    return among(pairs, np.fromiter(withdrawn, np.int64)) & (events.kind != Kind.RATING)


def _renumber(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the values numbered from 0 in order of first appearance, and the value behind each number."""
    distinct, first, slot = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[slot], distinct[order]
