"""What the classifier is told about a person and a product, the same in training and in serving."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.algorithms.links import Links, weighted_mean
from recommender.engine.algorithms.peers import strongest
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, interests, subject
from recommender.engine.query import Query
from recommender.engine.segments.customers import Segments
from recommender.engine.terms import DAY, Purpose, Reason

_PRIOR = 5  # the shop's mean rating counts as this many of a product's or a person's own
_FAVOURITES = 500  # kept for each segment
_RECENT = 0.1  # the newest share of the opinions spans one half-life


@dataclass(frozen=True, eq=False)
class Person:
    query: Query
    opinions: Interactions
    segment: int
    affinity: Floats  # by product: the summed similarity to what they like


@dataclass(frozen=True, eq=False)
class Utility:
    """The utility matrix, summed up by product, by segment and product, and by pair of products."""

    segments: Segments
    links: Links
    mean_rating: float
    by_product: Floats  # share of the likes, share of the recent likes, mean rating, share of low ratings
    by_segment: Floats  # segments × products: share of the segment's recent likes
    favourites: Ints  # segments × their most liked products

    @classmethod
    def of(cls, data: Dataset, segments: Segments) -> Self:
        opinions, size = Interactions.of(data.events), len(data.products)
        likes, rated = opinions.liked, opinions[opinions.given]
        age = likes.time.max() - likes.time
        recency = 1 / (1 + age / max(float(np.quantile(age, _RECENT)), DAY))
        mean = float(rated.rating.mean()) if len(rated) else 0.0
        raters = np.bincount(rated.product, minlength=size) + _PRIOR
        by_product = [
            np.bincount(likes.product, minlength=size) / len(likes),
            np.bincount(likes.product, recency, size) / recency.sum(),
            (np.bincount(rated.product, rated.rating, size) + _PRIOR * mean) / raters,
            np.bincount(rated.product, ~rated.is_liked, size) / raters,
        ]
        cell = segments.of_customers(data)[likes.customer].astype(np.int64) * size + likes.product
        by_segment = np.bincount(cell, recency, len(segments) * size).reshape(-1, size)
        by_segment = (by_segment / (by_segment.sum(1, keepdims=True) + 1)).astype(np.float32)
        favourites = np.argsort(-by_segment, kind="stable")[:, :_FAVOURITES].astype(np.int32)
        links = Links(ItemCF(neighbours=50).table(opinions, size), Reason.FOLLOWS)
        return cls(segments, links, mean, np.array(by_product, np.float32), by_segment, favourites)

    def person(self, query: Query) -> Person:
        history = subject(query)
        products, weights = interests(query)
        product, score, _ = self.links.table.spread(products, weights / weights.sum())
        affinity = np.zeros(self.by_product.shape[1], np.float32)
        affinity[product] = score
        return Person(
            query, Interactions.of(history), self.segments.of_visitor(history, query.traits), affinity
        )

    def candidates(self, person: Person, count: int) -> Ints:
        """Up to `count` from the person's own products' neighbours, and as many from their segment."""
        sources = [strongest(person.affinity, count + len(person.opinions)), self.favourites[person.segment]]
        if person.query.purpose is not Purpose.FOR_YOU:
            sources = [source[~np.isin(source, person.opinions.product)] for source in sources]
        products = np.union1d(*(source[:count] for source in sources))
        return products[self.by_product[0, products] > 0]

    def features(self, person: Person, products: Ints) -> Floats:
        """Features × products, with no missing values."""
        profiler, likes = self.segments.profiler, person.opinions.liked
        given = person.opinions.rating[person.opinions.given]
        own_mean = (given.sum() + self.mean_rating) / (len(given) + 1)
        group, price = profiler.group[products], profiler.price_level[products]
        in_segment, affinity = self.by_segment[person.segment, products], person.affinity[products]
        rows = [
            *self.by_product[:, products],
            in_segment,
            in_segment / (self.by_product[1, products] + 1e-9),
            affinity,
            affinity / (person.affinity.max() + 1e-9),
            np.nan_to_num(weighted_mean(*self.links.rating_sums(person.opinions, products))),
            np.bincount(profiler.group[likes.product], minlength=profiler.groups)[group] / max(len(likes), 1),
            price,
            price - profiler.price_level[likes.product].sum() / max(len(likes), 1),
            own_mean,
            own_mean + self.by_product[2, products],
            given.std() if len(given) else 0,
            len(person.opinions),
            *(np.arange(len(self.segments)) == person.segment),
            *(np.arange(profiler.groups)[:, None] == group),
        ]
        features = np.empty((len(rows), len(products)), np.float32)
        for slot, row in enumerate(rows):
            features[slot] = row
        return features
