"""The ranker's training examples, and their listwise softmax loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, concatenated

_NEGATIVES = 32  # expected for each query
_POWER = 0.5


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each candidate, query after query: all the relevant ones, and a sample of the rest.

    A softmax turns a query's scores into probabilities. Its loss is minus the logarithm of the power mean
    of the relevant rows' probabilities, weighted by gain. Cross-entropy takes the geometric mean, and so
    spends much on relevant products that could never reach the top of a list.
    """

    features: Floats  # (rows, features)
    gain: Floats  # (rows,)
    sampling_weight: Floats  # (rows,) the inverse of the chance that the row was sampled
    lengths: Ints  # (queries,) rows of each

    @classmethod
    def sampled(cls, features: Floats, gain: Floats, prior: Floats, random: np.random.Generator) -> Self:
        """Returns the rows of one query, with the negatives importance-sampled by their prior score."""
        odds = np.exp((prior - prior.max()) / 2)
        chance = (odds / odds.sum() + 1 / len(odds)) * (_NEGATIVES / 2)
        chance = np.minimum(np.where(gain > 0, 1, chance), 1, dtype=np.float32)
        kept = (random.random(len(gain)) < chance).nonzero()[0]
        return cls(features.T[kept], gain[kept].astype(np.float32), 1 / chance[kept], np.array([len(kept)]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return concatenated(cls, parts)

    def loss(self, scores: Floats) -> float:
        """Returns the sum of the queries' losses, each weighted by its total gain."""
        all_odds, relevant_odds = self._odds(scores)
        log_all = np.log(np.add.reduceat(all_odds, self._starts))
        log_relevant = np.log(np.add.reduceat(relevant_odds, self._starts) / self._total_gains)
        return float(self._total_gains @ (log_all - log_relevant / _POWER))

    def gradient(self, scores: Floats) -> Floats:
        """Returns the derivative of the loss by each row's score."""
        all_odds, relevant_odds = self._odds(scores)
        return self._share_gain(all_odds) - self._share_gain(relevant_odds)

    def _odds(self, scores: Floats) -> tuple[Floats, Floats]:
        scores = scores.clip(-30, 30)
        return np.exp(scores) * self.sampling_weight, np.exp(_POWER * scores) * self.gain

    def _share_gain(self, odds: Floats) -> Floats:
        """Returns each query's total gain, shared among its rows in proportion to `odds`."""
        return odds * np.repeat(self._total_gains / np.add.reduceat(odds, self._starts), self.lengths)

    @cached_property
    def _starts(self) -> Ints:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def _total_gains(self) -> Floats:
        return np.add.reduceat(self.gain, self._starts)
