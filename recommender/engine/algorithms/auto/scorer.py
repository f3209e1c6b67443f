"""Answers queries from what `auto` has learnt."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.candidates import TELLING, Candidates
from recommender.engine.algorithms.auto.features import ROWS, features_of
from recommender.engine.algorithms.auto.interests import Own
from recommender.engine.algorithms.auto.knowledge import Knowledge
from recommender.engine.algorithms.auto.links import Source
from recommender.engine.algorithms.auto.network import Network
from recommender.engine.algorithms.base import Scorer
from recommender.engine.algorithms.trending import Trends
from recommender.engine.arrays.trees import Forest
from recommender.engine.data import Dataset, Floats, Ints, Mask
from recommender.engine.query import NO_SCORES, Query, Scores
from recommender.engine.terms import Purpose, Reason

_SHORTLIST = 64


@dataclass(frozen=True, eq=False)
class Ranker:
    """A fixed blend. Given the history, trees correct it and a network outvotes both, two to one."""

    blend: Blend
    forest: Forest | None = None
    network: Network | None = None

    @property
    def in_words(self) -> str:
        return "A ranker learnt from this shop's history" if self.forest else self.blend.in_words

    def best(self, features: Floats, count: int) -> tuple[Ints, Floats]:
        """The columns of the best candidates, best first, and their scores."""
        columns, score = np.arange(features.shape[1]), self.blend.scores(features)
        if self.forest and self.network:
            smooth = self.network.predict(features)
            # The trees cost most, and hardly ever lift a candidate from the network's lower half to the top.
            columns = (-smooth).argsort()[: max(count, _SHORTLIST)]
            stepped = score[columns] + self.forest.predict(features.take(columns, 1))
            score = (stepped + 2 * smooth[columns]) / 3
        order = (-score).argsort()[:count]
        return columns[order], score[order]


@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    knowledge: Knowledge
    rankers: dict[str, Ranker]  # by purpose
    trends: Trends
    newest: Ints  # for a shop with no events
    has_orders: bool
    validation: dict[str, dict[str, float]]  # by purpose
    importance: dict[str, float]

    def score(self, query: Query) -> Scores:
        if not len(query.context) and not query.history.shows_interest.any():
            return self._for_anyone(query)
        popular = self.trends.score(query).product if query.category else self.knowledge.demand.popular
        found = Candidates.of(self.knowledge, query, popular)
        if not len(found.product):
            return NO_SCORES
        features = features_of(found, self.knowledge)
        ranker = self.rankers.get(query.purpose, self.rankers[Purpose.FOR_YOU])
        best, score = ranker.best(features, len(found.product) if query.category else query.count)
        is_own = features[ROWS["own"]][Own.VISITS, best] > 0
        scores = Scores(found.product[best], np.exp(score), *self._reasons(found, best, is_own))
        return scores[scores.because >= 0] if query.purpose is Purpose.SIMILAR else scores

    def refreshed(self, news: Dataset) -> Self:
        return replace(self, knowledge=self.knowledge.refreshed(news), trends=self.trends.refreshed(news))

    def notes(self) -> dict[str, Any]:
        served = {purpose: ranker.in_words for purpose, ranker in self.rankers.items()}
        return {"validation": self.validation, "served": served, "importance": self.importance}

    def _for_anyone(self, query: Query) -> Scores:
        if len(scores := self.trends.score(query)):
            return scores
        return Scores.of(self.newest, 1 / np.arange(1, len(self.newest) + 1), Reason.CATALOGUE)

    def _reasons(self, found: Candidates, columns: Ints, is_own: Mask) -> tuple[Ints, Ints]:
        """The person's own event; or else the strongest link that led to the product; or else its sales."""
        seed = (found.closeness.take(columns, 1) * found.seeds.pull[:, None]).argmax(0)
        told = found.ties[:, seed, columns] * TELLING[:, None]
        is_linked, is_alike = told.any(0), told[Source.TEXT] > 0
        if not len(found.query.context):
            is_linked &= ~is_own
        if found.query.purpose is not Purpose.SIMILAR:
            is_alike &= told.argmax(0) == Source.TEXT.value
        linked = np.where(is_alike, Reason.ALIKE.value, Reason.FOLLOWS.value)
        if self.has_orders and found.query.purpose is not Purpose.SIMILAR:
            linked[told[Source.ORDERS] + told[Source.RECENT_ORDERS] > 0] = Reason.TOGETHER.value
        reason = np.where(is_linked, linked, np.where(is_own, Reason.OWN.value, Reason.TRENDING.value))
        return reason, np.where(is_linked, found.seeds.product[seed], -1)
