"""The classifier's features for a visitor and a product. Training and serving both build them here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.common.item_knn import ItemKNNScorer, weighted_mean
from recommender.engine.algorithms.common.scores import most_similar
from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.arrays.top_k import TopKNeighbours
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.interactions import Interactions, interests, subject
from recommender.engine.query import Query
from recommender.engine.segments.customers import Segments
from recommender.engine.terms import DAY, Purpose, Reason

_PRIOR = 5  # the shop's mean rating counts as this many of a product's own
_NEIGHBOURS = 50  # kept for each product
_FAVOURITES = 500  # kept for each segment
_RECENT_SHARE = 0.1  # a like counts half at the age below which this share of the likes lies
_EPSILON = 1e-9


@dataclass(frozen=True, eq=False)
class VisitorFeatures:
    """What is computed once for a query, whichever products are then scored."""

    purpose: Purpose
    interactions: Interactions
    segment: int
    cf_affinity: Floats  # (products,): the mean item CF similarity to the products that they like
    text_affinity: Floats  # (products,): the same by the keywords of names, brands and categories
    group_shares: Floats  # (groups,): the share of their liked products in each group
    own_interest: Floats  # (products,): the weight of their own events with the product
    own_rating: Floats  # (products,): their row of the utility matrix, 0 where it is empty


@dataclass(frozen=True, eq=False)
class ProductFeatures:
    """The columns of the utility matrix, summarised. Each array is (products,)."""

    popularity: Floats  # the product's share of all likes
    recent_popularity: Floats  # the same, with older likes counting less
    mean_rating: Floats
    low_rating_share: Floats


@dataclass(frozen=True, eq=False)
class FeatureBuilder:
    """The two clusterings, and the utility matrix summarised by product, segment and pair of products."""

    segments: Segments
    item_cf: ItemKNNScorer
    text_neighbours: TopKNeighbours
    mean_rating: float
    products: ProductFeatures
    segment_popularity: Floats  # (segments, products): the share of the segment's recent likes
    segment_favourites: Ints  # (segments, _FAVOURITES): the most popular products first

    @classmethod
    def of(cls, data: Dataset, segments: Segments, text_neighbours: TopKNeighbours) -> Self:
        size = len(data.products)
        interactions = Interactions.of(data.events)
        likes = interactions.liked
        age = likes.time.max() - likes.time
        recency = 1 / (1 + age / max(float(np.quantile(age, _RECENT_SHARE)), DAY))

        rated = interactions[interactions.given]
        mean_rating = float(rated.rating.mean()) if len(rated) else 0.0
        rating_counts = np.bincount(rated.product, minlength=size) + _PRIOR
        rating_sums = np.bincount(rated.product, rated.rating, size) + _PRIOR * mean_rating
        low_rating_counts = np.bincount(rated.product, ~rated.is_liked, size)
        products = ProductFeatures(
            popularity=(np.bincount(likes.product, minlength=size) / len(likes)).astype(np.float32),
            recent_popularity=(np.bincount(likes.product, recency, size) / recency.sum()).astype(np.float32),
            mean_rating=(rating_sums / rating_counts).astype(np.float32),
            low_rating_share=(low_rating_counts / rating_counts).astype(np.float32),
        )

        cell = segments.of_customers(data)[likes.customer].astype(np.int64) * size + likes.product
        segment_likes = np.bincount(cell, recency, len(segments) * size).reshape(-1, size)
        segment_popularity = (segment_likes / (segment_likes.sum(1, keepdims=True) + 1)).astype(np.float32)
        favourites = np.argsort(-segment_popularity, kind="stable")[:, :_FAVOURITES].astype(np.int32)

        neighbours = ItemCF(neighbours=_NEIGHBOURS).neighbours_by_customers(interactions, size)
        item_cf = ItemKNNScorer(neighbours, Reason.FOLLOWS)
        return cls(segments, item_cf, text_neighbours, mean_rating, products, segment_popularity, favourites)

    def visitor(self, query: Query) -> VisitorFeatures:
        history = subject(query)
        interactions = Interactions.of(history)
        seeds, weights = interests(query)
        encoder = self.segments.encoder
        liked_groups = encoder.group[interactions.liked.product]
        group_shares = np.bincount(liked_groups, minlength=encoder.group_count) / max(len(liked_groups), 1)

        own_interest = np.zeros(len(encoder.group), np.float32)
        own_interest[seeds] = weights
        own_rating = np.zeros(len(encoder.group), np.float32)
        own_rating[interactions.product] = interactions.rating
        return VisitorFeatures(
            purpose=query.purpose,
            interactions=interactions,
            segment=self.segments.of_visitor(history, query.traits),
            cf_affinity=_affinity(self.item_cf.neighbours, seeds, weights),
            text_affinity=_affinity(self.text_neighbours, seeds, weights),
            group_shares=group_shares,
            own_interest=own_interest,
            own_rating=own_rating,
        )

    def candidates(self, visitor: VisitorFeatures, count: int) -> Ints:
        """Returns the shortlist: up to `count` products from each source."""
        own = visitor.interactions.product
        sources = [
            most_similar(visitor.cf_affinity, count + len(own)),
            most_similar(visitor.text_affinity, count + len(own)),  # includes products that nobody has liked
            self.segment_favourites[visitor.segment],
        ]
        if visitor.purpose is Purpose.FOR_YOU:
            sources.append(most_similar(visitor.own_interest, count))
        else:
            sources = [source[~np.isin(source, own)] for source in sources]
        return np.unique(np.concatenate([source[:count] for source in sources]))

    def features(self, visitor: VisitorFeatures, products: Ints) -> Floats:
        """Returns (features, products), with no missing values."""
        rows = [
            *self._popularity_features(visitor, products),
            *self._affinity_features(visitor, products),
            *self._rating_features(visitor, products),
            *self._cluster_features(visitor, products),
        ]
        features = np.empty((len(rows), len(products)), np.float32)
        for slot, row in enumerate(rows):
            features[slot] = row  # a feature of the visitor alone is one number, and is broadcast
        return features

    def _popularity_features(self, visitor: VisitorFeatures, products: Ints) -> list[Floats]:
        recent = self.products.recent_popularity[products]
        in_segment = self.segment_popularity[visitor.segment, products]
        return [
            self.products.popularity[products],
            recent,
            self.products.mean_rating[products],
            self.products.low_rating_share[products],
            in_segment,
            in_segment / (recent + _EPSILON),
        ]

    def _affinity_features(self, visitor: VisitorFeatures, products: Ints) -> list[Floats]:
        encoder = self.segments.encoder
        liked = visitor.interactions.liked.product
        cf_affinity = visitor.cf_affinity[products]
        cf_rating = weighted_mean(*self.item_cf.rating_sums(visitor.interactions, products))
        price = encoder.price_level[products]
        usual_price = encoder.price_level[liked].sum() / max(len(liked), 1)
        return [
            cf_affinity,
            cf_affinity / (visitor.cf_affinity.max() + _EPSILON),
            np.nan_to_num(cf_rating),
            visitor.text_affinity[products],
            visitor.text_affinity[products] / (visitor.text_affinity.max() + _EPSILON),
            visitor.own_interest[products],
            visitor.own_rating[products],
            visitor.group_shares[encoder.group[products]],
            price,
            price - usual_price,
        ]

    def _rating_features(self, visitor: VisitorFeatures, products: Ints) -> list[Floats | float]:
        ratings = visitor.interactions.rating[visitor.interactions.given]
        own_mean = (ratings.sum() + self.mean_rating) / (len(ratings) + 1)
        own_spread = float(ratings.std()) if len(ratings) else 0.0
        return [
            own_mean,
            own_mean + self.products.mean_rating[products],
            own_spread,
            len(visitor.interactions),
        ]

    def _cluster_features(self, visitor: VisitorFeatures, products: Ints) -> list[Floats]:
        """Returns the visitor's segment and each product's group, one-hot encoded."""
        encoder = self.segments.encoder
        in_segment = np.arange(len(self.segments)) == visitor.segment
        in_group = np.arange(encoder.group_count)[:, None] == encoder.group[products]
        return [*in_segment, *in_group]


def name_neighbours(data: Dataset) -> TopKNeighbours:
    """Returns each product's nearest products by name, brand and category. They need no events."""
    from recommender.engine.segments.groups import name_vectors
    from recommender.engine.text.tf_idf import text_neighbours

    return text_neighbours(name_vectors(data), min(_NEIGHBOURS, len(data.products)))


def _affinity(neighbours: TopKNeighbours, seeds: Ints, weights: Floats) -> Floats:
    """Returns (products,): the weighted mean similarity of each product to the seeds."""
    products, similarity, _ = neighbours.spread(seeds, weights / weights.sum())
    affinity = np.zeros(len(neighbours.weight), np.float32)
    affinity[products] = similarity
    return affinity
