from dataclasses import dataclass

import numpy as np
import pytest

from recommender.engine.algorithms import BUILT_IN, built_in
from recommender.engine.algorithms.base import Algorithm, Scorer
from recommender.engine.query import NO_SCORES, Scores
from recommender.engine.terms import Reason
from recommender.engine.testing import check_algorithm, taste_of


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_algorithm_meets_the_contract(name):
    check_algorithm(built_in(name)())


@dataclass(frozen=True, eq=False)
class Flawed(Scorer):
    flaw: str
    heat: np.ndarray

    def score(self, query):
        products, heat = np.arange(len(self.heat)), self.heat
        match self.flaw:
            case "distinct":
                products = products // 2
            case "low rating" if len(query.history):
                heat = heat + 1000 * (taste_of(products) == taste_of(query.history.product[0]))
            case "never saw" if len(query.history) == 3:
                products = products[:0]
            case "finite":
                heat = heat * np.nan
        return Scores.of(
            products, heat[products], Reason.FOLLOWS if self.flaw == "because" else Reason.TRENDING
        )

    def score_many(self, queries):
        return super().score_many(queries) if self.flaw != "score_many" else [NO_SCORES for _ in queries]


@dataclass(frozen=True, kw_only=True)
class Faulty(Algorithm):
    title = good_for = "Breaking one rule"
    scorer = Flawed

    flaw: str

    def fit(self, data, progress=None):
        heat = np.bincount(data.events.product, minlength=len(data.products)).astype(float)
        return Flawed(self.flaw, heat + np.random.default_rng().random() * (self.flaw == "same data"))


@pytest.mark.parametrize(
    "flaw", ["distinct", "low rating", "never saw", "finite", "because", "score_many", "same data"]
)
def test_the_contract_names_the_rule_that_is_broken(flaw):
    check_algorithm(Faulty(flaw="none"))
    with pytest.raises(AssertionError, match=flaw):
        check_algorithm(Faulty(flaw=flaw))
