"""Answers queries from what `auto` has learnt."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.features import ROWS, Candidates, Knowledge
from recommender.engine.algorithms.auto.links import Source
from recommender.engine.algorithms.auto.network import Network
from recommender.engine.algorithms.base import Scorer
from recommender.engine.algorithms.trending import Trends
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.query import Query, Scores
from recommender.engine.shelf import unwanted
from recommender.engine.terms import Purpose, Reason
from recommender.engine.trees import Forest

# How much each source counts when a reason is chosen: what can be said plainly comes first.
_TELLING = np.array(
    [{Source.ORDERS: 2, Source.TEXT: 1.5, Source.TWO_STEPS: 0.1}.get(one, 1) for one in Source], np.float32
)
_REASONS = np.array([Reason.ALIKE if source is Source.TEXT else Reason.FOLLOWS for source in Source], np.int8)


@dataclass(frozen=True, eq=False)
class Ranker:
    """A fixed blend, and the trees that correct it where the shop has the history for them."""

    blend: Blend
    forest: Forest | None = None
    network: Network | None = None

    @property
    def in_words(self) -> str:
        return "A ranker learnt from this shop's history" if self.forest else self.blend.in_words

    def scores(self, features: Floats) -> Floats:
        scores = self.blend.scores(features)
        if self.forest and self.network:
            return (scores + self.forest.predict(features) + self.network.predict(features)) / 2
        return scores


@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    knowledge: Knowledge
    rankers: dict[str, Ranker]  # by purpose
    trends: Trends
    newest: Ints  # for a shop with no events
    repeats: bool
    has_orders: bool
    report: dict[str, Any] = field(default_factory=dict)

    def score(self, query: Query) -> Scores:
        if not len(query.context) and not query.history.shows_interest.any():
            return self._for_anyone(query)
        popular = self.trends.score(query).product if query.category else self.knowledge.demand.popular
        found = self.knowledge.candidates(query, unwanted(query, self.repeats), popular)
        score = self.rankers.get(query.purpose, self.rankers[Purpose.FOR_YOU]).scores(found.features)
        best = (-score).argsort()[: None if query.category else query.count]
        scores = Scores(found.product[best], np.exp(score[best]), *self._reasons(query, found, best))
        return scores[scores.because >= 0] if query.purpose is Purpose.SIMILAR else scores

    def refreshed(self, news: Dataset) -> Self:
        knowledge = replace(
            self.knowledge,
            demand=self.knowledge.demand.refreshed(news.events, len(news.products)),
            end=float(news.events.time.max(initial=self.knowledge.end)),
        )
        return replace(self, knowledge=knowledge, trends=self.trends.refreshed(news))

    def notes(self) -> dict[str, Any]:
        return {
            "served": {purpose: ranker.in_words for purpose, ranker in self.rankers.items()},
            **self.report,
        }

    def _for_anyone(self, query: Query) -> Scores:
        if len(scores := self.trends.score(query)):
            return scores
        return Scores.of(self.newest, 1 / np.arange(1, len(self.newest) + 1), Reason.CATALOGUE)

    def _reasons(self, query: Query, found: Candidates, columns: Ints) -> tuple[Ints, Ints]:
        """The person's own event; or else the strongest link that led to the product; or else its sales."""
        reason, because = np.full(len(columns), Reason.TRENDING, np.int8), np.full(len(columns), -1, np.int32)
        ties = found.ties.take(columns, 1)
        by_column = np.arange(len(columns))
        seed = (ties @ _TELLING * found.pull[:, None]).argmax(0)
        told = ties[seed, by_column] * _TELLING
        source = told.argmax(1)
        is_linked = told[by_column, source] > 0
        is_own = found.features[ROWS["own"].start, columns] > 0
        reason[is_own] = Reason.OWN
        if not len(query.context):
            is_linked &= ~is_own
        said = _REASONS[source]
        if query.purpose is Purpose.SIMILAR:
            said[told[:, Source.TEXT] > 0] = Reason.ALIKE
        elif self.has_orders:
            said[source <= Source.RECENT_ORDERS] = Reason.TOGETHER
        np.copyto(reason, said, where=is_linked)
        np.copyto(because, found.seeds[seed], where=is_linked, casting="unsafe")
        return reason, because
