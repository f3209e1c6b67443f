"""K-means on customers: by how they shop, the product groups that they like, and their traits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays.centroids import Centroids
from recommender.engine.arrays.top_k import distinct
from recommender.engine.data import Dataset, Events, Floats, History, Ints, Product, Traits
from recommender.engine.interactions import Interactions, people_of
from recommender.engine.segments.traits import TraitEncoder
from recommender.engine.terms import DAY, Kind

_HABIT_WEIGHT = 0.15  # for a standard deviation, where the taste in groups has length one
_TRAIT_WEIGHT = 0.3
_OUTLIER = 3


@dataclass(frozen=True, eq=False)
class Profiler:
    """Turns people into points. Customers in training and a visitor later go through the same code."""

    group: Ints  # by product
    groups: int
    price_level: Floats  # by product
    traits: TraitEncoder
    usual: Floats  # the mean of each habit, and its standard deviation
    spread: Floats

    @classmethod
    def of(cls, data: Dataset, groups: int) -> Self:
        from recommender.engine.segments.groups import product_groups

        price_level = _price_levels(data.products)
        group = product_groups(data, price_level, groups)
        habits = _habits(data.events, Interactions.of(data.events), price_level)[
            distinct(data.events.customer)
        ]
        traits = TraitEncoder.of(data.traits.values())
        return cls(group, int(group.max()) + 1, price_level, traits, habits.mean(0), habits.std(0) + 1e-6)

    def points(self, events: History, traits: Mapping[int, Traits]) -> Floats:
        """A row for each customer number, or one for a single person's history."""
        opinions = Interactions.of(events)
        habits = ((_habits(events, opinions, self.price_level) - self.usual) / self.spread).clip(
            -_OUTLIER, _OUTLIER
        )
        known = np.zeros((len(habits), len(self.traits.encode({}))), np.float32)
        for customer, own in traits.items():
            if customer < len(known):
                known[customer] = self.traits.encode(own)
        taste = np.sqrt(self._shares(opinions.liked, len(habits)))
        return np.hstack([taste, _HABIT_WEIGHT * habits, _TRAIT_WEIGHT * known], dtype=np.float32)

    def _shares(self, likes: Interactions, people: int) -> Floats:
        """People × groups: the share of their liked products that is in each group."""
        cell = likes.customer.astype(np.int64) * self.groups + self.group[likes.product]
        counts = np.bincount(cell, minlength=people * self.groups).reshape(people, -1)
        return counts / np.maximum(counts.sum(1, keepdims=True), 1)


@dataclass(frozen=True, eq=False)
class Segments:
    profiler: Profiler
    centres: Centroids

    @classmethod
    def of(cls, data: Dataset, segments: int, groups: int) -> Self:
        """Needs some event that shows interest."""
        profiler = Profiler.of(data, groups)
        points = profiler.points(data.events, data.traits)[distinct(data.events.customer)]
        return cls(profiler, Centroids.by_kmeans(points, segments))

    def __len__(self) -> int:
        return len(self.centres)

    def of_customers(self, data: Dataset) -> Ints:
        return self.centres.nearest(self.profiler.points(data.events, data.traits))

    def of_visitor(self, history: History, traits: Traits) -> int:
        """With no history, the traits alone decide."""
        if not len(history):
            known = _TRAIT_WEIGHT * self.profiler.traits.encode(traits)
            centres = self.centres.position[len(self.centres.position) - len(known) :]
            return int(Centroids.of(centres.T).nearest(known[None])[0])
        if isinstance(history, Events):
            history = replace(history, customer=np.zeros_like(history.customer))
        return int(self.centres.nearest(self.profiler.points(history, {0: traits}))[0])


def _habits(events: History, opinions: Interactions, price_level: Floats) -> Floats:
    """By person: log counts of each kind of event and of active days, and their mean price level."""
    person = people_of(events)
    people = int(person.max(initial=0)) + 1
    kinds = np.bincount(person * len(Kind) + events.kind, minlength=people * len(Kind)).reshape(people, -1)
    visits = distinct(person << 32 | (events.time // DAY).astype(np.uint32))
    days = np.bincount(visits >> 32, minlength=people)
    products = np.maximum(np.bincount(opinions.customer, minlength=people), 1)
    price = np.bincount(opinions.customer, price_level[opinions.product], people) / products
    return np.column_stack([np.log1p(kinds), np.log1p(days), price])


def _price_levels(products: Sequence[Product]) -> Floats:
    """Standardised log prices, and 0 where there is none."""
    price = np.array([product.price or 0 for product in products], np.float64)
    priced, level = price > 0, np.zeros(len(price), np.float32)
    if priced.any():
        logs = np.log(price[priced])
        level[priced] = ((logs - logs.mean()) / (logs.std() + 1e-6)).clip(-_OUTLIER, _OUTLIER)
    return level
