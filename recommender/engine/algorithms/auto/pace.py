"""Time as the shop feels it: counted in events, so that a busy day and a quiet year weigh alike."""

import numpy as np

from recommender.engine.data import Floats, Ints
from recommender.engine.terms import HOUR

VISIT = HOUR / 2  # a longer pause begins another visit


def ages(time: Floats) -> Ints:
    """For each of the sorted times, how many are later."""
    return len(time) - np.searchsorted(time, time, side="right")
