"""Orders the candidates of one purpose."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.auto.ranking.baselines import Baseline
from recommender.engine.algorithms.auto.ranking.network import Network
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Floats, Ints

_SHORTLIST = 64


@dataclass(frozen=True, eq=False)
class Ranker:
    """Scores by the baseline alone, or, once trained, by (baseline + trees + 2 × network) / 3."""

    baseline: Baseline
    forest: Forest | None = None
    network: Network | None = None

    @property
    def description(self) -> str:
        if self.forest:
            return "A ranker learnt from this shop's history"
        return self.baseline.description

    def top(self, features: Floats, count: int) -> tuple[Ints, Floats]:
        """Returns the columns of the best candidates, best first, and their scores."""
        columns = np.arange(features.shape[1])
        scores = self.baseline.scores(features)
        if self.forest and self.network:
            network_scores = self.network.predict(features)
            # The trees cost most, and hardly ever lift a candidate from the network's lower half to the top.
            columns = (-network_scores).argsort()[: max(count, _SHORTLIST)]
            tree_scores = scores[columns] + self.forest.predict(features.take(columns, 1))
            scores = (tree_scores + 2 * network_scores[columns]) / 3
        order = (-scores).argsort()[:count]
        return columns[order], scores[order]
