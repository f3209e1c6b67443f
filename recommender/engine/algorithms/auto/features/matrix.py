"""Builds the feature matrix of a query's candidates.

To add a feature, give it a label in `_BLOCKS`, and fill its rows in `feature_matrix`.
"""

import numpy as np

from recommender.engine.algorithms.auto.features.embeddings import COMPARISONS, Embedding, similarities
from recommender.engine.algorithms.auto.features.item_stats import ItemFeature
from recommender.engine.algorithms.auto.features.metadata import GROUPINGS
from recommender.engine.algorithms.auto.features.store import FeatureStore
from recommender.engine.algorithms.auto.retrieval.candidates import Candidates
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType
from recommender.engine.algorithms.auto.retrieval.profile import (
    LATEST,
    LONG_TERM,
    RECENT,
    USER_FEATURES,
    WEIGHTINGS,
    UserItemFeature,
)
from recommender.engine.data import Floats

_TEXT = "Similar words"
_COLLABORATIVE = "Chosen by the same customers"
_EDGE_LABELS = {
    EdgeType.SAME_ORDER: "Bought together",
    EdgeType.SAME_RECENT_ORDER: "Bought together",
    EdgeType.SAME_CUSTOMER: _COLLABORATIVE,
    EdgeType.DIRECTLY_NEXT: "What follows what",
    EdgeType.NEXT: "What follows what",
    EdgeType.PREVIOUS: "What follows what",
    EdgeType.TWO_HOPS: "What follows what",
    EdgeType.TEXT: _TEXT,
}
_EMBEDDING_LABELS = [_COLLABORATIVE if own is Embedding.COLLABORATIVE else _TEXT for own, _ in COMPARISONS]
# Each label holds from its feature up to the next one listed.
_ITEM_LABELS = {
    ItemFeature.VERY_SHORT_POPULARITY: "Recent popularity",
    ItemFeature.VERY_SHORT_TREND: "Rising or falling demand",
    ItemFeature.CUSTOMERS: "All-time popularity",
    ItemFeature.LAST_EVENT_AGE: "Product age",
    ItemFeature.REPEAT_RATE: "How often people come back for the product",
    ItemFeature.CONVERSION: "Ratings, conversion and quantities",
}


def _for_each_weighting(labels: list[str]) -> list[str]:
    return np.repeat(labels, WEIGHTINGS).tolist()


def _item_labels() -> list[str]:
    labels: list[str] = []
    for feature in ItemFeature:
        labels.append(_ITEM_LABELS.get(feature) or labels[-1])
    return labels


# The blocks of the matrix, in order. Each row has the label under which the admin shows its importance.
_BLOCKS = {
    "edges": _for_each_weighting(list(_EDGE_LABELS.values())),
    "relative edges": list(_EDGE_LABELS.values()),
    "strength": ["All links between products"] * 4,
    "text": [_TEXT] * 2,
    "embedding similarity": _for_each_weighting(_EMBEDDING_LABELS),
    "embedding norms": [_COLLABORATIVE] * len(Embedding),
    "same group": ["Brand and category"] * GROUPINGS * WEIGHTINGS,
    "price": ["Price"] * 2,
    "user item": ["The customer's own history with the product"] * len(UserItemFeature),
    "item": _item_labels(),
    "log counts": ["Recent popularity"] * 2,
    "query": ["How the customer shops"] * (USER_FEATURES + 3),
}


def _layout() -> tuple[dict[str, slice], list[str]]:
    rows = {}
    labels: list[str] = []
    for block, block_labels in _BLOCKS.items():
        rows[block] = slice(len(labels), len(labels) + len(block_labels))
        labels += block_labels
    return rows, labels


ROWS, LABELS = _layout()

_COUNTED_POPULARITY = np.array([ItemFeature.SHORT_POPULARITY, ItemFeature.LONG_POPULARITY])
_SEED_POPULARITY = np.array([ItemFeature.CUSTOMERS, ItemFeature.POPULARITY])
_SEED_POPULARITY_FLOOR = np.array([1, 1e-6], np.float32)


def feature_matrix(candidates: Candidates, store: FeatureStore) -> Floats:
    """Returns an array of shape (features, candidates). `ROWS` says where each block of features is."""
    size = len(candidates.product)
    # The spare last column takes the person's products that are no candidates, and is then dropped.
    features = np.zeros((len(LABELS), size + 1), np.float32)
    features[ROWS["user item"], candidates.own_column] = candidates.profile.item_features
    features = features[:, :size]

    _add_graph_features(features, candidates, store)
    _add_embedding_features(features, candidates, store)
    _add_metadata_features(features, candidates, store)
    item_features = store.stats.features.take(candidates.product, 0).T
    features[ROWS["item"]] = item_features
    counts = item_features[_COUNTED_POPULARITY] * store.stats.totals[_COUNTED_POPULARITY, None]
    features[ROWS["log counts"]] = np.log1p(counts)
    features[ROWS["query"]].T[:] = _query_features(candidates, store)
    return features


def _add_graph_features(features: Floats, candidates: Candidates, store: FeatureStore) -> None:
    seeds, size = candidates.seeds, len(candidates.product)
    scale = store.graph.scale.take(seeds.product, 0).T  # (edge types, seeds)
    seed_weights = seeds.recency_weights * scale[:, None]  # (edge types, weightings, seeds)
    edges = seed_weights @ candidates.edge_weights  # (edge types, weightings, candidates + 1)
    features[ROWS["edges"]] = edges.reshape(-1, size + 1)[:, :size]
    recent = edges[:, RECENT, :size]
    features[ROWS["relative edges"]] = recent / recent.max(1, keepdims=True, initial=1e-20)
    features[ROWS["strength"]] = (
        candidates.strength / candidates.strength.max(initial=1e-20),
        candidates.strength,
        candidates.relatedness.max(0),
        np.sign(candidates.relatedness).sum(0),  # how many seeds lead to it
    )
    cosines = candidates.edge_weights[EdgeType.TEXT, :, :size] * scale[EdgeType.TEXT, :, None]
    density = store.metadata.text_density.take(candidates.product, mode="clip")
    features[ROWS["text"]] = cosines.max(0), density


def _add_embedding_features(features: Floats, candidates: Candidates, store: FeatureStore) -> None:
    seeds, profile = candidates.all_seeds, candidates.profile
    flat = store.embeddings.reshape(len(store.embeddings), -1)
    query_vectors = seeds.recency_weights @ flat.take(seeds.product, 0)
    if len(candidates.query.context) and len(profile.product):
        # A context has no latest product, so that row is free to carry the person's long-term taste.
        query_vectors[LATEST] = profile.recency_weights[LONG_TERM] @ flat.take(profile.product, 0)
    vectors = store.embeddings.take(candidates.product, 0, mode="clip")
    features[ROWS["embedding similarity"]] = similarities(query_vectors, vectors)
    features[ROWS["embedding norms"]] = np.vecdot(vectors, vectors).T


def _add_metadata_features(features: Floats, candidates: Candidates, store: FeatureStore) -> None:
    seeds, product = candidates.seeds, candidates.product
    seed_groups = store.metadata.groups.take(seeds.product, 1)
    candidate_groups = store.metadata.groups.take(product, 1, mode="clip")
    is_same = seed_groups[:, :, None] == candidate_groups[:, None]  # (groupings, seeds, candidates)
    shares = seeds.recency_weights @ is_same.astype(np.float32)
    features[ROWS["same group"]] = shares.reshape(GROUPINGS * WEIGHTINGS, len(product))

    log_price, all_seeds = store.metadata.log_price, candidates.all_seeds
    usual_price = all_seeds.recency_weights[LONG_TERM] @ log_price.take(all_seeds.product)
    price = log_price.take(product, mode="clip")
    features[ROWS["price"]] = price, price - usual_price


def _query_features(candidates: Candidates, store: FeatureStore) -> list[float]:
    """Returns the features that are the same for every candidate."""
    seeds = candidates.seeds
    popularity = store.stats.features.take(seeds.product, 0).take(_SEED_POPULARITY, 1)
    mean_popularity = seeds.recency_weights[RECENT] @ np.log(popularity + _SEED_POPULARITY_FLOOR)
    return [*candidates.profile.user_features, len(candidates.query.context), *mean_popularity.tolist()]
