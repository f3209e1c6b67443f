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

# The weight of one standard deviation, beside the taste in product groups, which has length one.
_BEHAVIOUR_WEIGHT = 0.15
_TRAIT_WEIGHT = 0.3
_MAX_DEVIATIONS = 3  # standardised values are clipped to this


@dataclass(frozen=True, eq=False)
class CustomerEncoder:
    """Turns customers into the points that k-means clusters, in training and in serving alike."""

    group: Ints  # (products,)
    group_count: int
    price_level: Floats  # (products,)
    traits: TraitEncoder
    behaviour_mean: Floats  # (behaviour features,)
    behaviour_deviation: Floats

    @classmethod
    def of(cls, data: Dataset, group_count: int) -> Self:
        from recommender.engine.segments.groups import product_groups

        price_level = _price_levels(data.products)
        group = product_groups(data, price_level, group_count)
        behaviour = _behaviour(data.events, Interactions.of(data.events), price_level)
        behaviour = behaviour[distinct(data.events.customer)]
        return cls(
            group=group,
            group_count=int(group.max()) + 1,
            price_level=price_level,
            traits=TraitEncoder.of(data.traits.values()),
            behaviour_mean=behaviour.mean(0),
            behaviour_deviation=behaviour.std(0) + 1e-6,
        )

    def points(self, events: History, traits: Mapping[int, Traits]) -> Floats:
        """Returns (customers, dimensions): taste, behaviour and traits. A single history gives one row."""
        interactions = Interactions.of(events)
        behaviour = _behaviour(events, interactions, self.price_level)
        behaviour = (behaviour - self.behaviour_mean) / self.behaviour_deviation
        behaviour = behaviour.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        customer_count = len(behaviour)

        encoded = np.zeros((customer_count, len(self.traits.encode({}))), np.float32)
        for customer, own_traits in traits.items():
            if customer < customer_count:
                encoded[customer] = self.traits.encode(own_traits)
        taste = np.sqrt(self._group_shares(interactions.liked, customer_count))
        return np.hstack([taste, _BEHAVIOUR_WEIGHT * behaviour, _TRAIT_WEIGHT * encoded], dtype=np.float32)

    def _group_shares(self, likes: Interactions, customer_count: int) -> Floats:
        """Returns (customers, groups): the share of each customer's liked products in each group."""
        cell = likes.customer.astype(np.int64) * self.group_count + self.group[likes.product]
        counts = np.bincount(cell, minlength=customer_count * self.group_count).reshape(customer_count, -1)
        return counts / np.maximum(counts.sum(1, keepdims=True), 1)


@dataclass(frozen=True, eq=False)
class Segments:
    encoder: CustomerEncoder
    centres: Centroids

    @classmethod
    def of(cls, data: Dataset, segment_count: int, group_count: int) -> Self:
        """Clusters the products, and then the customers. Some event must show interest."""
        encoder = CustomerEncoder.of(data, group_count)
        points = encoder.points(data.events, data.traits)[distinct(data.events.customer)]
        return cls(encoder, Centroids.by_kmeans(points, segment_count))

    def __len__(self) -> int:
        return len(self.centres)

    def of_customers(self, data: Dataset) -> Ints:
        return self.centres.nearest(self.encoder.points(data.events, data.traits))

    def of_visitor(self, history: History, traits: Traits) -> int:
        """Returns a visitor's segment. With no history, only the dimensions of the traits are compared."""
        if not len(history):
            point = _TRAIT_WEIGHT * self.encoder.traits.encode(traits)
            trait_dimensions = self.centres.position[len(self.centres.position) - len(point) :]
            return int(Centroids.of(trait_dimensions.T).nearest(point[None])[0])
        if isinstance(history, Events):
            history = replace(history, customer=np.zeros_like(history.customer))
        return int(self.centres.nearest(self.encoder.points(history, {0: traits}))[0])


def _behaviour(events: History, interactions: Interactions, price_level: Floats) -> Floats:
    """Returns (customers, features): log counts of each event kind and of active days, and mean price."""
    customer = people_of(events)
    size = int(customer.max(initial=0)) + 1
    kind_counts = np.bincount(customer * len(Kind) + events.kind, minlength=size * len(Kind))
    customer_days = distinct(customer << 32 | (events.time // DAY).astype(np.uint32))
    active_days = np.bincount(customer_days >> 32, minlength=size)
    product_counts = np.maximum(np.bincount(interactions.customer, minlength=size), 1)
    mean_price = np.bincount(interactions.customer, price_level[interactions.product], size) / product_counts
    return np.column_stack([np.log1p(kind_counts.reshape(size, -1)), np.log1p(active_days), mean_price])


def _price_levels(products: Sequence[Product]) -> Floats:
    """Returns (products,): standardised log prices, and 0 where there is none."""
    price = np.array([product.price or 0 for product in products], np.float64)
    priced = price > 0
    level = np.zeros(len(price), np.float32)
    if priced.any():
        logs = np.log(price[priced])
        level[priced] = ((logs - logs.mean()) / (logs.std() + 1e-6)).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return level
