"""Orders the candidates of one purpose."""

from dataclasses import dataclass

from recommender.engine.algorithms.auto.ranking.linear import signals
from recommender.engine.algorithms.auto.ranking.network import Network
from recommender.engine.data import Floats, Ints


@dataclass(frozen=True, eq=False)
class Ranker:
    """A linear model, plus a network's correction once the shop has enough history for one."""

    weights: Floats  # (signals,)
    network: Network | None = None

    def scores(self, features: Floats) -> Floats:
        """Returns the log-odds of each column of `features`, up to a constant."""
        scores = self.weights @ signals(features)
        if self.network:
            scores += self.network.predict(features)
        return scores

    def top(self, features: Floats, count: int, offsets: Floats | float = 0) -> tuple[Ints, Floats]:
        """Returns the columns of the best candidates, best first, and their scores plus `offsets`."""
        scores = self.scores(features) + offsets
        columns = (-scores).argsort()[:count]
        return columns, scores[columns]
