"""A fitted algorithm together with what it needs to answer in the shop's own product keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, silent
from recommender.engine.data import Dataset, History, Traits
from recommender.engine.items.cold_start import Describe, Reading
from recommender.engine.items.index import ItemIndex
from recommender.engine.query import NO_HISTORY, Query, Scores
from recommender.engine.terms import Purpose, Reason, Suggestion
from recommender.engine.threads import limit_threads

_CHOICE = 4  # products that diversity chooses from, for each one shown
_REASONS = {reason.value: reason for reason in Reason}


@dataclass(frozen=True, eq=False)
class Question:
    """A query in product keys. `history.product` holds positions in `history_keys`."""

    purpose: Purpose
    now: float
    history: History = NO_HISTORY
    history_keys: Sequence[str] = ()
    context: Sequence[str] = ()
    describe: Describe | None = None  # is asked about products that the model does not know
    count: int = 10  # how many to return, spares included
    shown: int = 10  # how many of them the widget holds
    category: str = ""
    traits: Traits = field(default_factory=dict)
    diversity: float = 0.0  # from 0 to 1: how hard to push near-copies apart
    newcomer: bool = False  # whether this list gives one of its shown slots to a new product


@dataclass(frozen=True, eq=False)
class Model:
    shelf: ItemIndex
    scorer: Scorer

    @classmethod
    def fit(cls, algorithm: Algorithm, data: Dataset, progress: Progress = silent) -> Self:
        algorithm.check(data)
        with limit_threads():
            return cls(ItemIndex.of(data), algorithm.fit(data, progress))

    def refreshed(self, news: Dataset) -> Self:
        """Takes in new events and products. `news.products` begins with the shelf's, in their order."""
        return replace(self, shelf=self.shelf.extended(news), scorer=self.scorer.refreshed(news))

    def answer(self, questions: Sequence[Question]) -> list[list[Suggestion]]:
        """A list for each question, best first."""
        readings = [self._read(question) for question in questions]
        ranked = self.rank([reading.query for reading in readings])
        return list(map(self._suggestions, questions, readings, ranked))

    def rank(self, queries: Sequence[Query]) -> list[Scores]:
        """The best `count` products for each query, without those that it rules out."""
        scored = zip(queries, self.scorer.score_many(queries), strict=True)
        return [self._best(scores, query) for query, scores in scored]

    def _best(self, scores: Scores, query: Query) -> Scores:
        rows = self.shelf.allows(scores.product, query).nonzero()[0]
        return scores[rows[(-scores.score[rows]).argsort(kind="stable")[: query.count]]]

    def _read(self, question: Question) -> Reading:
        keys = [*question.history_keys, *question.context]
        positions = self.shelf.vocabulary.positions(keys)
        own = len(question.history_keys)
        history = question.history
        query = Query(
            question.purpose,
            question.now,
            replace(history, product=positions[:own][history.product]),
            positions[own:],
            max(question.count, _CHOICE * question.shown if question.diversity else 0),
            question.category,
            question.traits,
        )
        if not len(keys) or 0 <= positions.min() <= positions.max() < self.shelf.fitted:
            return Reading(query, query)
        slots = np.concatenate([history.product, np.arange(own, len(keys))])
        return Reading.with_stand_ins(query, [keys[slot] for slot in slots], question.describe, self.shelf)

    def _suggestions(self, question: Question, reading: Reading, scores: Scores) -> list[Suggestion]:
        scores = reading.restored(scores, self.shelf)
        if not question.purpose.is_own_history:
            scores = self.shelf.diversified(scores, question.shown, question.diversity)
            if question.newcomer:
                scores = self.shelf.with_newcomer(scores, question.shown, reading.asked, reading.query)
        scores = scores[: question.count]
        keys = self.shelf.vocabulary.keys(np.concatenate([scores.product, np.maximum(scores.because, 0)]))
        because = [
            key if position >= 0 else reading.name(position)
            for position, key in zip(scores.because.tolist(), keys[len(scores) :], strict=True)
        ]
        reasons = map(_REASONS.__getitem__, scores.reason.tolist())
        # A product that was moved down takes a score that agrees with its place.
        score = np.minimum.accumulate(scores.score).tolist()
        return list(map(Suggestion, keys, score, reasons, because))
