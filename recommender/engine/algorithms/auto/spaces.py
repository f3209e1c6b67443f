"""Products as short vectors. They reach where links do not: to every candidate, from a whole history."""

from enum import IntEnum

import numpy as np

from recommender.engine.algorithms.auto.interests import VIEWS
from recommender.engine.data import Floats


class Space(IntEnum):
    TASTE = 0  # by who chose the product
    AUDIENCE_TASTE = 1  # the taste of those who chose it lately
    WORDS = 2
    AUDIENCE_WORDS = 3  # the words of whatever else they chose


# The person's side and the candidate's.
COMPARED = [
    (Space.TASTE, Space.TASTE),
    (Space.TASTE, Space.AUDIENCE_TASTE),
    (Space.WORDS, Space.WORDS),
    (Space.WORDS, Space.AUDIENCE_WORDS),
    (Space.AUDIENCE_WORDS, Space.WORDS),
]
_PICKED = np.array(
    [(theirs * VIEWS + view) * len(Space) + mine for mine, theirs in COMPARED for view in range(VIEWS)]
)


def affinities(profile: Floats, vectors: Floats) -> Floats:
    """A row for each comparison and view. `profile` is by view and `vectors` by candidate, then by space."""
    directions = profile.reshape(VIEWS * len(Space), -1)
    directions /= np.sqrt(np.vecdot(directions, directions) + 1e-20)[:, None]
    every = directions @ vectors.transpose(1, 2, 0)
    return every.reshape(len(Space) * len(directions), len(vectors)).take(_PICKED, 0)
