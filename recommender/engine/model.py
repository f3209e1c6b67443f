"""A fitted algorithm together with what it needs to answer in the shop's own product keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, silent
from recommender.engine.data import Dataset, History, Product, Traits
from recommender.engine.query import NO_HISTORY, Query, Scores
from recommender.engine.shelf import Shelf
from recommender.engine.terms import Purpose, Reason


@dataclass(frozen=True, eq=False)
class Question:
    """A query in product keys. `history.product` holds positions in `history_keys`."""

    purpose: Purpose
    now: float
    history: History = NO_HISTORY
    history_keys: Sequence[str] = ()
    context: Sequence[str] = ()
    strangers: Sequence[Product] = ()  # descriptions of the products that `Model.unknown` named
    count: int = 10  # how many to return, spares included
    shown: int = 10  # how many of them the widget holds
    category: str = ""
    traits: Traits = field(default_factory=dict)
    diversity: float = 0.0  # from 0 to 1: how hard to push near-copies apart
    newcomer: bool = False  # whether this list gives one of its shown slots to a new product


class Suggestion(NamedTuple):
    key: str
    score: float
    reason: Reason
    because: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    shelf: Shelf
    scorer: Scorer

    @classmethod
    def fit(cls, algorithm: Algorithm, data: Dataset, progress: Progress = silent) -> Self:
        algorithm.check(data)
        return cls(Shelf.of(data), algorithm.fit(data, progress))

    def refreshed(self, news: Dataset) -> Self:
        """Takes in new events and products. `news.products` begins with the shelf's, in their order."""
        return replace(self, shelf=self.shelf.extended(news), scorer=self.scorer.refreshed(news))

    def unknown(self, keys: Sequence[str]) -> list[str]:
        """Those of the keys that only a description can place."""
        positions = self.shelf.vocabulary.positions(keys).tolist()
        return [key for key, position in zip(keys, positions, strict=True) if position < 0]

    def answer(self, questions: Sequence[Question]) -> list[list[Suggestion]]:
        """A list for each question, best first."""
        queries = [self._query(question) for question in questions]
        return [self._suggestions(scores) for scores in self.rank(queries)]

    def rank(self, queries: Sequence[Query]) -> list[Scores]:
        """The best `count` products for each query, without those that it rules out."""
        scored = zip(queries, self.scorer.score_many(queries), strict=True)
        return [self.shelf.allowed(scores, query).best(query.count) for query, scores in scored]

    def _query(self, question: Question) -> Query:
        vocabulary, fitted = self.shelf.vocabulary, self.shelf.fitted
        product = vocabulary.positions(question.history_keys)[question.history.product]
        history = replace(question.history, product=product)[(product >= 0) & (product < fitted)]
        context = vocabulary.positions(question.context)
        context = context[(context >= 0) & (context < fitted)]
        return Query(
            question.purpose,
            question.now,
            history,
            context,
            question.count,
            question.category,
            question.traits,
        )

    def _suggestions(self, scores: Scores) -> list[Suggestion]:
        keys = self.shelf.vocabulary.keys
        named = (scores.because >= 0).tolist()
        because = [
            key if real else "" for key, real in zip(keys(np.maximum(scores.because, 0)), named, strict=True)
        ]
        reasons = map(Reason, scores.reason.tolist())
        return list(map(Suggestion, keys(scores.product), scores.score.tolist(), reasons, because))
