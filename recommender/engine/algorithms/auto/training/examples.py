"""The ranker's training examples, and their listwise softmax loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import spans
from recommender.engine.data import Floats, Ints, concatenated

_NEGATIVES = 32  # expected for each query


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each candidate, query after query: all the relevant ones, and a sample of the rest.

    The loss is the cross-entropy between a query's gains and the softmax of its scores, so its gradient
    is `expected_gain(scores) - gain`.
    """

    features: Floats  # (rows, features)
    gain: Floats  # (rows,)
    sampling_weight: Floats  # (rows,) the inverse of the chance that the row was sampled
    lengths: Ints  # (queries,) rows of each

    @classmethod
    def sampled(cls, features: Floats, gain: Floats, baseline: Floats, random: np.random.Generator) -> Self:
        """Returns the rows of one query, with the negatives importance-sampled by their baseline score."""
        odds = np.exp(baseline / 2)
        chance = (odds / odds.sum() + 1 / len(odds)) * (_NEGATIVES / 2)
        chance = np.minimum(np.where(gain > 0, 1, chance), 1, dtype=np.float32)
        kept = (random.random(len(gain)) < chance).nonzero()[0]
        return cls(features.T[kept], gain[kept].astype(np.float32), 1 / chance[kept], np.array([len(kept)]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Concatenates examples, and scales the gains so that the average query's sum to one."""
        whole = concatenated(cls, parts)
        return replace(whole, gain=whole.gain * (len(whole.lengths) / whole.gain.sum()))

    def batches(self, size: int, random: np.random.Generator) -> Iterator[Self]:
        """Yields the queries in a random order, about `size` at a time."""
        shuffled = random.permutation(len(self.lengths))
        for queries in np.array_split(shuffled, ceil(len(shuffled) / size)):
            lengths = self.lengths[queries]
            rows = spans(self._starts[queries], lengths)
            yield type(self)(self.features[rows], self.gain[rows], self.sampling_weight[rows], lengths)

    def expected_gain(self, scores: Floats) -> Floats:
        """Returns each query's total gain, shared among its rows by the softmax of their scores."""
        odds = np.exp(scores.clip(-30, 30)) * self.sampling_weight
        return odds * np.repeat(self._total_gains / np.add.reduceat(odds, self._starts), self.lengths)

    @cached_property
    def _starts(self) -> Ints:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def _total_gains(self) -> Floats:
        return np.add.reduceat(self.gain, self._starts)
