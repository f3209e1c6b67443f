"""Measures a model's lists as a shop would see them: filled up with what is trending."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import process_time
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.trending import Trending
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Ints
from recommender.engine.evaluation.metrics import accuracy, diversity, estimate, novelty
from recommender.engine.evaluation.splits import LabelledQuery
from recommender.engine.interactions import subject
from recommender.engine.model import Model
from recommender.engine.query import NO_PRODUCTS, Query
from recommender.engine.terms import Purpose
from recommender.engine.text.vectors import product_vectors

_VARIETY_SAMPLE = 200  # lists on which novelty and diversity are measured


def timed_lists(model: Model, tests: Sequence[LabelledQuery]) -> tuple[list[Ints], float]:
    """Returns each query's list, ranked one at a time as for a page, and the mean CPU milliseconds."""
    started = process_time()
    lists = [model.rank([test.query])[0].product for test in tests]
    return lists, (process_time() - started) * 1000 / len(tests)


@dataclass(frozen=True, eq=False)
class ListEvaluator:
    fallback: Model
    vectors: Sparse  # (products, terms): the keyword vectors that novelty and diversity compare

    @classmethod
    def of(cls, past: Dataset) -> Self:
        return cls(Model.fit(Trending(), past), product_vectors(past))

    def measure(self, model: Model, tests: Sequence[LabelledQuery], counts: Sequence[int]) -> dict[str, Any]:
        """Returns the metrics at each list length, in the shape that docs/evaluation.md gives."""
        model_lists, milliseconds = timed_lists(model, tests)
        filled = [self._fill(products, test.query) for products, test in zip(model_lists, tests, strict=True)]
        by_count = {str(count): self._measure_at(count, model_lists, filled, tests) for count in counts}
        return {"cases": len(tests), "milliseconds": round(milliseconds, 3), "at": by_count}

    def _fill(self, products: Ints, query: Query) -> Ints:
        if len(products) >= query.count or query.purpose.is_own_history:
            return products
        popular = self.fallback.rank([replace(query, count=2 * query.count)])[0].product
        return np.concatenate([products, popular[~np.isin(popular, products)]])

    def _measure_at(
        self, count: int, model_lists: list[Ints], filled: list[Ints], tests: Sequence[LabelledQuery]
    ) -> dict[str, Any]:
        lists = [products[:count] for products in filled]
        listed = np.concatenate(lists)
        from_model = sum(min(len(products), count) for products in model_lists)
        parts = {}
        for name, wanted in _wanted_by_part(tests).items():
            figures = _accuracy(lists, wanted, count)
            if figures["cases"]:
                parts[name] = figures
        return {
            **_accuracy(lists, [test.wanted for test in tests], count),
            **self.variety(lists[:_VARIETY_SAMPLE], tests[:_VARIETY_SAMPLE]),
            "coverage": round(len(np.unique(listed)) / self.vectors.shape[0], 4),
            "fallback_share": round(1 - from_model / max(len(listed), 1), 4),
            "parts": parts,
        }

    def variety(self, lists: list[Ints], tests: Sequence[LabelledQuery]) -> dict[str, Any]:
        """Returns estimates of novelty and diversity, which are None if the products have no keywords."""
        if not self.vectors.nnz:
            return {"novelty": None, "diversity": None}
        novelties, diversities = [], []
        for products, test in zip(lists, tests, strict=True):
            listed = self.vectors[products]
            known = np.unique(subject(test.query).product)
            if len(products) and len(known):
                novelties.append(novelty(listed, self.vectors[known]))
            if len(products) > 1:
                diversities.append(diversity(listed))
        return {"novelty": estimate(np.array(novelties)), "diversity": estimate(np.array(diversities))}


def _wanted_by_part(tests: Sequence[LabelledQuery]) -> dict[str, list[Ints]]:
    """Returns, for each part of the breakdown, the wanted products of each query that belong to it."""
    parts: dict[str, list[Ints]] = defaultdict(list)
    for test in tests:
        parts["new_customers"].append(NO_PRODUCTS if test.returning else test.wanted)
        parts["returning_customers"].append(test.wanted if test.returning else NO_PRODUCTS)
        if test.query.purpose is Purpose.FOR_YOU:
            history = test.query.history
            owned = history.product[history.is_outcome]
            parts["repeat_products"].append(np.intersect1d(test.wanted, owned))
            parts["new_products"].append(np.setdiff1d(test.wanted, owned))
    return parts


def _accuracy(lists: list[Ints], wanted: list[Ints], count: int) -> dict[str, Any]:
    """Returns estimates of the accuracy metrics, over the queries for which something is wanted."""
    rows = [row for row, products in enumerate(wanted) if len(products)]
    figures = accuracy([lists[row].tolist() for row in rows], [wanted[row].tolist() for row in rows], count)
    estimates = {name: estimate(values) for name, values in figures.items()}
    return {"cases": len(rows), **estimates}
