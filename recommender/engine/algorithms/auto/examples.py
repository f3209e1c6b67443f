"""What the trees and the network learn from, and the loss that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import spans
from recommender.engine.data import Floats, Ints, concatenated

_NEGATIVES = 32


@dataclass(frozen=True, eq=False)
class Examples:
    """Candidates, lesson after lesson: all the wanted ones, and a sample of the rest.

    The loss is the cross-entropy between a lesson's gains and the softmax of its scores, so its
    gradient is `expected(score) - gain`.
    """

    features: Floats  # by candidate and feature
    gain: Floats
    times: Floats  # how many candidates each stands for
    lengths: Ints  # by lesson

    @classmethod
    def sampled(cls, features: Floats, gain: Floats, prior: Floats, random: np.random.Generator) -> Self:
        """One lesson. The candidates that a prior score favours are the likelier to be kept."""
        appeal = np.exp(prior / 2)
        appeal = (appeal / appeal.sum() + 1 / len(appeal)) * (_NEGATIVES / 2)
        chance = np.minimum(np.where(gain > 0, 1, appeal), 1, dtype=np.float32)
        kept = (random.random(len(gain)) < chance).nonzero()[0]
        return cls(features.T[kept], gain[kept].astype(np.float32), 1 / chance[kept], np.array([len(kept)]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """With gains scaled to one for the average lesson."""
        whole = concatenated(cls, parts)
        return replace(whole, gain=whole.gain * (len(whole.lengths) / whole.gain.sum()))

    def batches(self, size: int, random: np.random.Generator) -> Iterator[Self]:
        for lessons in np.array_split(random.permutation(len(self.lengths)), -(-len(self.lengths) // size)):
            lengths = self.lengths[lessons]
            rows = spans(self._starts[lessons], lengths)
            yield type(self)(self.features[rows], self.gain[rows], self.times[rows], lengths)

    def expected(self, score: Floats) -> Floats:
        """Each lesson's gain, shared out among its candidates as the scores would have it."""
        odds = np.exp(score.clip(-30, 30)) * self.times
        return odds * np.repeat(self._totals / np.add.reduceat(odds, self._starts), self.lengths)

    @cached_property
    def _starts(self) -> Ints:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def _totals(self) -> Floats:
        return np.add.reduceat(self.gain, self._starts)
