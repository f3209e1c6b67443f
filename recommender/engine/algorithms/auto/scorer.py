"""Answers a query: retrieves candidates, builds their features, ranks them and gives reasons."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.auto.features.matrix import ROWS, feature_matrix
from recommender.engine.algorithms.auto.features.store import FeatureStore
from recommender.engine.algorithms.auto.ranking.compatibility import Compatibility, log_odds
from recommender.engine.algorithms.auto.ranking.ranker import Ranker
from recommender.engine.algorithms.auto.ranking.reasons import explain
from recommender.engine.algorithms.auto.retrieval.candidates import MIN_CANDIDATES
from recommender.engine.algorithms.auto.retrieval.profile import UserItemFeature, UserProfile
from recommender.engine.algorithms.base import Scorer
from recommender.engine.algorithms.trending import TrendingScorer
from recommender.engine.data import Dataset, Ints
from recommender.engine.query import NO_SCORES, Query, Scores
from recommender.engine.terms import Purpose, Reason


@dataclass(frozen=True, eq=False)
class AutoScorer(Scorer):
    store: FeatureStore
    rankers: dict[str, Ranker]  # by purpose
    trends: TrendingScorer
    newest: Ints  # the products to show while the shop has no events
    has_orders: bool
    descriptions: dict[str, str]  # of each purpose's ranker, for the shop's owner
    validation: dict[str, dict[str, float]]  # by purpose
    importance: dict[str, float]  # by the features' labels
    compatibility: dict[str, list[Compatibility]] = field(default_factory=dict)  # by purpose

    def score(self, query: Query) -> Scores:
        return self._score(query, self.store.profile(query))

    def score_many(self, queries: Sequence[Query]) -> list[Scores]:
        """Aggregates the history once for all the lists of a page."""
        scores = []
        for _, same_person in groupby(queries, key=_profile_inputs):
            page = list(same_person)
            profile = self.store.profile(page[0])
            scores += [self._score(query, profile) for query in page]
        return scores

    def _score(self, query: Query, profile: UserProfile) -> Scores:
        if not len(query.context) and not len(profile.product):
            return self._unpersonalised(query)
        popular = None
        if query.candidates is not None:
            popular = self.trends.most_popular(query, max(query.count, MIN_CANDIDATES))
        candidates = self.store.candidates(query, popular, profile)
        if not len(candidates.product):
            return NO_SCORES

        features = feature_matrix(candidates, self.store)
        ranker = self.rankers.get(query.purpose, self.rankers[Purpose.FOR_YOU])
        attributes = self.compatibility.get(query.purpose)
        offsets = log_odds(attributes, candidates) if attributes else 0
        columns, log_scores = ranker.top(features, query.count, offsets)

        is_own = features[ROWS["user item"]][UserItemFeature.SESSIONS, columns] > 0
        reason, because = explain(candidates, columns, is_own, self.has_orders)
        scores = Scores(candidates.product[columns], np.exp(log_scores), reason, because)
        if query.candidates is not None:
            return self._with_unrelated_last(scores, query)
        if query.purpose is Purpose.SIMILAR:
            return scores[because >= 0]
        return scores

    def refreshed(self, increment: Dataset) -> Self:
        return replace(self, store=self.store.refreshed(increment), trends=self.trends.refreshed(increment))

    def notes(self) -> dict[str, Any]:
        return {"validation": self.validation, "served": self.descriptions, "importance": self.importance}

    def _with_unrelated_last(self, scores: Scores, query: Query) -> Scores:
        """Keeps the given candidates that nothing links to the query, but never ahead of a substitute."""
        is_unsold = (scores.reason == Reason.TRENDING) & (self.trends.popularity[scores.product] == 0)
        scores = replace(scores, reason=np.where(is_unsold, Reason.CATALOGUE.value, scores.reason))
        is_related = scores.because >= 0
        if query.purpose is not Purpose.SIMILAR or is_related.all() or not is_related.any():
            return scores
        scale = scores.score[is_related].min() / scores.score.max() / 2
        return replace(scores, score=np.where(is_related, scores.score, scores.score * scale))

    def _unpersonalised(self, query: Query) -> Scores:
        """Returns the trending products, or the newest while nothing has happened."""
        trending = self.trends.score(query)
        if len(trending):
            return trending
        # With equal scores, they take turns.
        return Scores.of(self.newest, np.ones(len(self.newest)), Reason.CATALOGUE)


def _profile_inputs(query: Query) -> tuple[float, list[bytes]]:
    """Returns all that a query's `UserProfile` depends on, in a form that `==` compares."""
    return query.now, [column.tobytes() for column in vars(query.history).values()]
