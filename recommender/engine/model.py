"""A fitted algorithm together with what it needs to answer in the shop's own product keys."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, silent
from recommender.engine.data import Dataset, History, Ints
from recommender.engine.filters import NO_FILTER, ProductFilter
from recommender.engine.items.baskets import Baskets
from recommender.engine.items.cold_start import ColdStartQuery, unfitted_key
from recommender.engine.items.curation import CHOICE, curated
from recommender.engine.items.hubs import SAMPLED_LISTS, Hubs
from recommender.engine.items.index import ItemIndex
from recommender.engine.query import NO_HISTORY, NO_PRODUCTS, NO_SCORES, Query, Scores
from recommender.engine.terms import Purpose, Reason, Suggestion
from recommender.engine.threads import limit_threads

_DIVERSITY_CHOICE = 4  # products that diversity chooses from, for each one shown
_REASONS = {reason.value: reason for reason in Reason}


@dataclass(frozen=True, eq=False, slots=True)
class Answer:
    """A finished list in a model's positions. It takes a fraction of the memory of its `Suggestion`s."""

    scores: Scores
    unfitted: Sequence[str]  # as in `ColdStartQuery`


@dataclass(frozen=True, eq=False)
class Model:
    items: ItemIndex
    scorer: Scorer

    @classmethod
    def fit(
        cls, algorithm: Algorithm, data: Dataset, progress: Progress = silent, items: ItemIndex | None = None
    ) -> Self:
        """`items` is the index of this data, if the caller has it already."""
        algorithm.check(data)
        with limit_threads():
            model = cls(items or ItemIndex.of(data), algorithm.fit(data, progress))
            if Purpose.COMPLEMENTS in algorithm.purposes and model.items.complements.has_evidence:
                return model.with_hubs(data)
            return model

    def with_hubs(self, data: Dataset) -> Self:
        """Returns the model with thresholds for the products that crowd its lists of complements."""
        size = len(data.products)
        sample = np.random.default_rng(0).permutation(size)[:SAMPLED_LISTS].astype(np.int32)
        queries = [Query(Purpose.COMPLEMENTS, data.now, context=one, count=CHOICE) for one in sample[:, None]]
        hubs = Hubs.of(self.rank(queries), Baskets.of(data.events), size)
        return replace(self, items=replace(self.items, hubs=hubs))

    def refreshed(self, increment: Dataset) -> Self:
        """Takes in new events and products. `increment.products` begins with the known ones, in order."""
        return replace(self, items=self.items.extended(increment), scorer=self.scorer.refreshed(increment))

    def query(
        self,
        purpose: Purpose,
        now: float,
        history: History = NO_HISTORY,
        history_keys: Sequence[str] = (),
        context: Sequence[str] = (),
        *,
        key_positions: Ints | None = None,
        product_filter: ProductFilter = NO_FILTER,
        among: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        **options: Any,
    ) -> Query:
        """Translates product keys into a query for this model. `options` are further fields of `Query`.

        `history.product` holds indexes into `history_keys`, whose `key_positions` a caller may have already.
        The answer keeps to the products that pass the filter, are `among` the given ones, and are not in
        `exclude`.
        """
        options["candidates"] = self.items.candidates(product_filter, among)
        options["any_candidate_suits"] = product_filter.is_chosen_for_list or among is not None
        if exclude:
            options["excluded"] = self.items.known_positions(exclude)
        if key_positions is None:
            key_positions = self.items.vocabulary.positions(history_keys)
        history_positions = key_positions[history.product]
        context_positions = self.items.vocabulary.positions(context) if context else NO_PRODUCTS
        positions = np.concatenate([history_positions, context_positions])
        if ((positions < 0) | (positions >= self.items.fitted)).any():
            event_keys = [history_keys[index] for index in history.product.tolist()]
            options["cold_start_keys"] = [*event_keys, *context]
        return Query(purpose, now, replace(history, product=history_positions), context_positions, **options)

    def suggest(self, queries: Sequence[Query]) -> list[list[Suggestion]]:
        """Returns a list in product keys for each query."""
        return [self.suggestions(answer) for answer in self.answer(queries)]

    def answer(self, queries: Sequence[Query]) -> list[Answer]:
        """Returns a list in positions for each query, with cold start, curation and diversity applied."""
        prepared_queries = [self._prepare(query) for query in queries]
        rankings = self.rank([prepared.query for prepared in prepared_queries])
        answers = []
        for query, prepared, scores in zip(queries, prepared_queries, rankings, strict=True):
            best = self._rerank(scores, prepared)[: query.count]
            answers.append(Answer(best.copy(), prepared.unfitted))
        return answers

    def suggestions(self, answer: Answer) -> list[Suggestion]:
        """Translates one of this model's answers into keys."""
        scores = answer.scores
        keys = self.items.vocabulary.keys(scores.product)
        because = self.items.vocabulary.keys(np.maximum(scores.because, 0))
        for row, position in enumerate(scores.because.tolist()):
            if position < 0:
                because[row] = unfitted_key(position, answer.unfitted)
        reasons = [_REASONS[reason] for reason in scores.reason.tolist()]
        # A product that was moved down takes a score that agrees with its place.
        falling_scores = np.minimum.accumulate(scores.score).tolist()
        return list(map(Suggestion, keys, falling_scores, reasons, because))

    def best_keys(self, query: Query) -> list[str]:
        """Returns only the keys of a query's best products. Cold start applies, but diversity does not."""
        (scores,) = self.rank([self._prepare(query).query])
        is_arbitrary = (scores.reason == Reason.CATALOGUE.value) & (scores.score == scores.score[:1])
        if is_arbitrary.all():  # as in a shop with no events, whose own order is better than chance
            return []
        return self.items.vocabulary.keys(scores.product[: query.count])

    def rank(self, queries: Sequence[Query]) -> list[Scores]:
        """Returns the scorer's best `count` products for each query, without those that it rules out."""
        scored = zip(queries, self.scorer.score_many(queries), strict=True)
        return [self._best(scores, query) for query, scores in scored]

    def _best(self, scores: Scores, query: Query) -> Scores:
        allowed = self.items.allows(scores.product, query).nonzero()[0]
        best_first = (-scores.score[allowed]).argsort(kind="stable")
        return scores[allowed[best_first[: query.count]]]

    def _prepare(self, query: Query) -> ColdStartQuery:
        """Asks for enough products to choose from, and replaces unfitted ones with content neighbours."""
        if query.count < CHOICE and not query.purpose.is_own_history:
            query = replace(query, count=CHOICE)
        if query.diversity and query.count < _DIVERSITY_CHOICE * query.shown:
            query = replace(query, count=_DIVERSITY_CHOICE * query.shown)
        if not query.cold_start_keys:
            return ColdStartQuery(query, query)
        return ColdStartQuery.with_neighbours(query, list(query.cold_start_keys), query.describe, self.items)

    def _rerank(self, scores: Scores, prepared: ColdStartQuery) -> Scores:
        query = prepared.asked
        if query.purpose.is_own_history:
            return prepared.restored(scores, self.items)
        is_about_unknown = len(query.context) and not len(prepared.query.context)
        if query.purpose is Purpose.COMPLEMENTS and is_about_unknown and not query.any_candidate_suits:
            return NO_SCORES
        scores = prepared.restored(curated(scores, prepared.query, self.items), self.items)
        scores = self.items.diversified(scores, query.shown, query.diversity)
        if query.newcomer:
            scores = self.items.with_newcomer(scores, query.shown, query, prepared.query)
        return scores
