"""Compares a whole history with each candidate through item embeddings, also where no edge joins them."""

from enum import IntEnum

import numpy as np

from recommender.engine.algorithms.auto.retrieval.profile import WEIGHTINGS
from recommender.engine.data import Floats


class Embedding(IntEnum):
    COLLABORATIVE = 0  # factors of the customer-by-product matrix
    AUDIENCE_COLLABORATIVE = 1  # the mean of those over the other products of its recent customers
    TEXT = 2  # factors of the TF-IDF matrix
    AUDIENCE_TEXT = 3  # the mean of those over the other products of its customers


# The pairs that become features: the query's embedding, and the candidate's.
COMPARISONS = [
    (Embedding.COLLABORATIVE, Embedding.COLLABORATIVE),
    (Embedding.COLLABORATIVE, Embedding.AUDIENCE_COLLABORATIVE),
    (Embedding.TEXT, Embedding.TEXT),
    (Embedding.TEXT, Embedding.AUDIENCE_TEXT),
    (Embedding.AUDIENCE_TEXT, Embedding.TEXT),
]
_OF_QUERY, _OF_CANDIDATE = np.array(COMPARISONS).T


def similarities(query_vectors: Floats, candidate_vectors: Floats) -> Floats:
    """Returns the dot products of the query's unit vectors with the candidates' vectors.

    The arguments have the shapes (weightings, embeddings × factors) and (candidates, embeddings, factors).
    The result has the shape (comparisons × weightings, candidates).
    """
    size = len(candidate_vectors)
    directions = query_vectors.reshape(WEIGHTINGS * len(Embedding), -1)
    directions /= np.sqrt(np.vecdot(directions, directions) + 1e-20)[:, None]
    every_pair = directions @ candidate_vectors.transpose(1, 2, 0)
    every_pair = every_pair.reshape(len(Embedding), WEIGHTINGS, len(Embedding), size)
    return every_pair[_OF_CANDIDATE, :, _OF_QUERY].reshape(len(COMPARISONS) * WEIGHTINGS, size)
