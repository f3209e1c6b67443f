"""Measures a model's lists as a shop would see them: filled up with what is trending."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import process_time
from typing import Any, Self

import numpy as np

from recommender.engine.algorithms.trending import Trending
from recommender.engine.arrays.top_k import Sparse
from recommender.engine.data import Dataset, Ints
from recommender.engine.evaluation.metrics import accuracy, diversity, estimate, novelty
from recommender.engine.evaluation.splits import Case
from recommender.engine.interactions import subject
from recommender.engine.model import Model
from recommender.engine.query import NO_PRODUCTS, Query
from recommender.engine.terms import Purpose
from recommender.engine.text.vectors import product_vectors

_COMPARED_BY_TEXT = 200  # lists


def timed_lists(model: Model, cases: Sequence[Case]) -> tuple[list[Ints], float]:
    """Each case's list, made alone as for a page, and the milliseconds of CPU that one took."""
    started = process_time()
    lists = [model.rank([case.query])[0].product for case in cases]
    return lists, (process_time() - started) * 1000 / len(cases)


@dataclass(frozen=True, eq=False)
class Judge:
    fallback: Model
    vectors: Sparse

    @classmethod
    def of(cls, past: Dataset) -> Self:
        return cls(Model.fit(Trending(), past), product_vectors(past))

    def measure(self, model: Model, cases: Sequence[Case], counts: Sequence[int]) -> dict[str, Any]:
        own, milliseconds = timed_lists(model, cases)
        lists = [self._filled(products, case.query) for products, case in zip(own, cases, strict=True)]
        at = {str(count): self._at(count, own, [one[:count] for one in lists], cases) for count in counts}
        return {"cases": len(cases), "milliseconds": round(milliseconds, 3), "at": at}

    def _filled(self, products: Ints, query: Query) -> Ints:
        if len(products) >= query.count or query.purpose.is_own_history:
            return products
        popular = self.fallback.rank([replace(query, count=2 * query.count)])[0].product
        return np.concatenate([products, popular[~np.isin(popular, products)]])

    def _at(self, count: int, own: list[Ints], lists: list[Ints], cases: Sequence[Case]) -> dict[str, Any]:
        listed = np.concatenate(lists)
        parts = {name: _accuracy(lists, wanted, count) for name, wanted in _parts(cases).items()}
        return {
            **_accuracy(lists, [case.wanted for case in cases], count),
            **self._variety(lists[:_COMPARED_BY_TEXT], cases),
            "coverage": round(len(np.unique(listed)) / self.vectors.shape[0], 4),
            "fallback_share": round(1 - sum(min(len(one), count) for one in own) / max(len(listed), 1), 4),
            "parts": {name: part for name, part in parts.items() if part["cases"]},
        }

    def _variety(self, lists: list[Ints], cases: Sequence[Case]) -> dict[str, Any]:
        """None in a catalogue whose texts say nothing."""
        novelties, diversities = [], []
        for products, case in zip(lists if self.vectors.nnz else [], cases, strict=False):
            listed, known = self.vectors[products], np.unique(subject(case.query).product)
            if len(products) and len(known):
                novelties.append(novelty(listed, self.vectors[known]))
            if len(products) > 1:
                diversities.append(diversity(listed))
        return {"novelty": estimate(np.array(novelties)), "diversity": estimate(np.array(diversities))}


def _parts(cases: Sequence[Case]) -> dict[str, list[Ints]]:
    """What was wanted, for each way to narrow the question."""
    parts = {
        "new_customers": [NO_PRODUCTS if case.returning else case.wanted for case in cases],
        "returning_customers": [case.wanted if case.returning else NO_PRODUCTS for case in cases],
    }
    if cases[0].query.purpose is Purpose.FOR_YOU:
        had = [case.query.history.product[case.query.history.is_outcome] for case in cases]
        pairs = [(case.wanted, before) for case, before in zip(cases, had, strict=True)]
        parts["repeat_products"] = [np.intersect1d(*pair) for pair in pairs]
        parts["new_products"] = [np.setdiff1d(*pair) for pair in pairs]
    return parts


def _accuracy(lists: list[Ints], wanted: list[Ints], count: int) -> dict[str, Any]:
    rows = [row for row, products in enumerate(wanted) if len(products)]
    figures = accuracy([lists[row].tolist() for row in rows], [wanted[row].tolist() for row in rows], count)
    return {"cases": len(rows), **{name: estimate(values) for name, values in figures.items()}}
