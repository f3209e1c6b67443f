"""A linear model over a few strong signals, and the prior weights with which every shop starts."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from recommender.engine.algorithms.auto.features.embeddings import COMPARISONS, Embedding
from recommender.engine.algorithms.auto.features.matrix import ROWS
from recommender.engine.algorithms.auto.features.metadata import CATEGORY, MODEL, TOP_CATEGORY
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType
from recommender.engine.algorithms.auto.retrieval.profile import (
    LONG_TERM,
    RECENT,
    WEIGHTINGS,
    UserItemFeature,
)
from recommender.engine.data import Floats
from recommender.engine.terms import Purpose


class Signal(IntEnum):
    """An input of the linear model. Each has about the same range in every shop."""

    TEXT = 0  # the mean cosine with the seeds
    RELATIVE_TEXT = 1  # as a share of the best candidate's
    BEST_TEXT = 2  # the cosine with the nearest seed
    TEXT_DENSITY = 3  # high for a product that resembles many, whose likeness therefore says less
    TEXT_EMBEDDING = 4
    AUDIENCE_TEXT = 5  # the likeness to what else the seeds' customers chose
    SAME_CUSTOMER = 6
    SEQUENCE = 7
    TWO_HOPS = 8
    EDGE_STRENGTH = 9
    POPULARITY = 10
    RECENT_POPULARITY = 11
    HABIT = 12  # how much the person has had to do with this very product
    PRICE_DISTANCE = 13
    SAME_CATEGORY = 14
    SAME_TOP_CATEGORY = 15
    SAME_MODEL = 16


def _weights(weights: Mapping[Signal, float]) -> Floats:
    return np.array([weights.get(signal, 0) for signal in Signal], np.float32)


# Rounded from softmax fits that were pooled over small samples of several public shops. The weights of
# price and categories for substitutes, and of the model number, are judgements: those shops cannot tell.
_HISTORY_PRIOR = _weights(
    {
        Signal.TEXT: 0.6,
        Signal.RELATIVE_TEXT: 0.9,
        Signal.BEST_TEXT: 2.7,
        Signal.TEXT_DENSITY: -2.2,
        Signal.TEXT_EMBEDDING: 1.6,
        Signal.SAME_CUSTOMER: 2.6,
        Signal.SEQUENCE: 3.4,
        Signal.EDGE_STRENGTH: 0.5,
        Signal.POPULARITY: 0.7,
        Signal.RECENT_POPULARITY: 0.2,
        Signal.HABIT: 1.5,
        Signal.PRICE_DISTANCE: -0.3,
        Signal.SAME_MODEL: 1.0,
    }
)
_COMPLEMENTS_PRIOR = _weights(
    {
        Signal.RELATIVE_TEXT: 1.1,
        Signal.TEXT_EMBEDDING: 0.5,
        Signal.SAME_CUSTOMER: 0.8,
        Signal.EDGE_STRENGTH: 1.4,
        Signal.POPULARITY: 0.6,
        Signal.RECENT_POPULARITY: 0.2,
        Signal.HABIT: 0.5,
        Signal.PRICE_DISTANCE: -0.3,
        Signal.SAME_MODEL: 1.5,
    }
)
_SUBSTITUTES_PRIOR = _weights(
    {
        Signal.TEXT: 5.5,
        Signal.TEXT_DENSITY: -2.3,
        Signal.TEXT_EMBEDDING: 1.3,
        Signal.AUDIENCE_TEXT: 2.0,
        Signal.SAME_CUSTOMER: 1.0,
        Signal.TWO_HOPS: 1.5,
        Signal.POPULARITY: 0.1,
        Signal.PRICE_DISTANCE: -0.3,
        Signal.SAME_CATEGORY: 0.3,
        Signal.SAME_TOP_CATEGORY: 4.0,
        Signal.SAME_MODEL: 0.3,
    }
)
PRIOR_WEIGHTS = {
    Purpose.FOR_YOU: _HISTORY_PRIOR,
    Purpose.DISCOVER: _HISTORY_PRIOR,
    Purpose.COMPLEMENTS: _COMPLEMENTS_PRIOR,
    Purpose.SIMILAR: _SUBSTITUTES_PRIOR,
}

_TEXT_TO_TEXT = COMPARISONS.index((Embedding.TEXT, Embedding.TEXT))
_AUDIENCE_TO_TEXT = COMPARISONS.index((Embedding.AUDIENCE_TEXT, Embedding.TEXT))


def signals(features: Floats) -> Floats:
    """Returns an array of shape (signals, candidates), from one of shape (features, candidates)."""
    edges = _mean_over_weightings(features[ROWS["edges"]])
    embeddings = _mean_over_weightings(features[ROWS["embedding similarity"]])
    groups = _mean_over_weightings(features[ROWS["same group"]])
    own = features[ROWS["user item"]]
    _, price_difference = features[ROWS["price"]]

    rows = np.empty((len(Signal), features.shape[1]), np.float32)
    # The square root makes the first evidence of a relation count most.
    rows[Signal.TEXT] = np.sqrt(edges[EdgeType.TEXT])
    rows[Signal.SAME_CUSTOMER] = np.sqrt(edges[EdgeType.SAME_CUSTOMER])
    rows[Signal.SEQUENCE] = np.sqrt(edges[EdgeType.NEXT] + edges[EdgeType.PREVIOUS])
    rows[Signal.TWO_HOPS] = np.sqrt(edges[EdgeType.TWO_HOPS])
    rows[Signal.RELATIVE_TEXT] = features[ROWS["relative edges"]][EdgeType.TEXT]
    rows[Signal.BEST_TEXT], rows[Signal.TEXT_DENSITY] = features[ROWS["text"]]
    rows[Signal.TEXT_EMBEDDING] = embeddings[_TEXT_TO_TEXT]
    rows[Signal.AUDIENCE_TEXT] = embeddings[_AUDIENCE_TO_TEXT]
    rows[Signal.EDGE_STRENGTH] = features[ROWS["strength"]][0]
    rows[Signal.RECENT_POPULARITY], rows[Signal.POPULARITY] = features[ROWS["log counts"]]
    rows[Signal.HABIT] = np.log1p(
        own[UserItemFeature.LONG_TERM_SESSIONS]
        + 2 * own[UserItemFeature.LONG_TERM_OUTCOMES]
        + 0.3 * own[UserItemFeature.RECENT_EVENTS]
    )
    rows[Signal.PRICE_DISTANCE] = np.abs(price_difference)
    rows[Signal.SAME_CATEGORY] = groups[CATEGORY]
    rows[Signal.SAME_TOP_CATEGORY] = groups[TOP_CATEGORY]
    rows[Signal.SAME_MODEL] = groups[MODEL]
    return rows


def _mean_over_weightings(block: Floats) -> Floats:
    """Averages each feature of a block over the recent and the long-term weighting of the seeds."""
    return (block[RECENT::WEIGHTINGS] + block[LONG_TERM::WEIGHTINGS]) / 2
