"""Builds the feature store from any part of a shop's history."""

import numpy as np

from recommender.engine.algorithms.auto.features.item_stats import ItemStats
from recommender.engine.algorithms.auto.features.metadata import ItemMetadata
from recommender.engine.algorithms.auto.features.store import FeatureStore
from recommender.engine.algorithms.auto.training.sources import (
    Likes,
    build_embeddings,
    build_graph,
    graph_width,
    svd_factors,
)
from recommender.engine.data import Dataset
from recommender.engine.items.index import has_repeats
from recommender.engine.text.languages import language_of
from recommender.engine.text.terms import product_terms
from recommender.engine.text.tf_idf import TfIdf, text_neighbours

_DENSITY_NEIGHBOURS = 60


class FeatureBuilder:
    """Reads the catalogue once, for all the stores that it builds."""

    def __init__(self, data: Dataset, horizon: float) -> None:
        self.horizon = horizon
        language = language_of(data.language)
        documents = (product_terms(one, language.stop_words, language.stem) for one in data.products)
        tf_idf = TfIdf.of(documents).vectors
        # A term that only one product has adds nothing to any cosine.
        tf_idf = tf_idf[:, tf_idf.getnnz(axis=0) > 1]
        embeddings = tf_idf @ svd_factors(tf_idf)
        self.text_embeddings = embeddings / np.maximum(
            np.linalg.norm(embeddings, axis=1, keepdims=True), 1e-9
        )
        self.text_neighbours = text_neighbours(tf_idf, graph_width(len(data.products)))
        text_density = self.text_neighbours.weight[:, :_DENSITY_NEIGHBOURS].sum(1) / _DENSITY_NEIGHBOURS
        self.metadata = ItemMetadata.of(data.products, language.stop_words, text_density)

    def build(self, past: Dataset) -> FeatureStore:
        """Returns the store of a shop that has had only these events."""
        # Each step needs working memory, so those with the smallest results come first.
        stats = ItemStats.of(past.events, len(past.products))
        likes = Likes.of(past.events)
        embeddings = build_embeddings(likes, self.text_embeddings)
        return FeatureStore(
            graph=build_graph(likes, self.text_neighbours),
            embeddings=embeddings,
            stats=stats,
            metadata=self.metadata,
            has_repeats=has_repeats(past),
            horizon=self.horizon,
            last_event_time=float(past.events.time.max(initial=0)),
        )
