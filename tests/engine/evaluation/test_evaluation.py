import json
from dataclasses import dataclass, replace
from math import log, log2, sqrt

import numpy as np
import pytest
from scipy import sparse

from recommender.engine.algorithms.base import Ratings
from recommender.engine.algorithms.buy_again import BuyAgain
from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.evaluation.comparison import compare_algorithms
from recommender.engine.evaluation.metrics import accuracy, diversity, estimate, novelty, rating_accuracy
from recommender.engine.evaluation.ratings import RatingEvaluator
from recommender.engine.evaluation.splits import Split
from recommender.engine.evaluation.staleness import staleness
from recommender.engine.terms import Kind, Purpose
from recommender.engine.testing import sample_shop, shop_of
from tests.engine.asking import with_changed_tastes


def test_list_measures_by_hand():
    figures = accuracy([["a", "x", "b", "c"], []], [["a", "b", "c", "d"], ["a"]], 3)
    assert figures["precision"] == pytest.approx([2 / 3, 0])
    assert figures["recall"] == pytest.approx([2 / 4, 0])
    assert figures["f1"] == pytest.approx([4 / 7, 0])
    assert figures["ndcg"] == pytest.approx([(1 + 1 / 2) / (1 + 1 / log2(3) + 1 / 2), 0])


def test_novelty_and_diversity_by_hand():
    vectors = sparse.csr_matrix([[1, 0], [0.6, 0.8], [0, 1]])
    assert diversity(vectors) == pytest.approx((0.4 + 1 + 0.2) / 3)
    assert novelty(vectors[1:], vectors[:1]) == pytest.approx((0.4 + 1) / 2)


def test_rating_measures_by_hand():
    figures = rating_accuracy(np.array([5, 4, 3, 1]), np.array([4, 3, 4, 1]), np.array([0.8, 0.5, 0.5, 0.1]))
    loss = -log(0.8 * 0.5 * 0.5 * 0.9) / 4
    expected = {"mae": 0.75, "rmse": sqrt(0.75), "log_loss": loss, "precision": 0.5, "recall": 0.5, "f": 0.5}
    assert figures == pytest.approx(expected, abs=1e-4)


def test_intervals_hold_the_true_mean_95_times_in_100():
    intervals = [estimate(sample) for sample in np.random.default_rng(0).beta(1, 4, (1000, 200))]
    assert 0.93 < np.mean([one["low"] < 0.2 < one["high"] for one in intervals]) < 0.97


def test_the_mean_stands_in_for_a_missing_rating():
    events = (shop := shop_of([{0: 5, 1: 1}, {0: 5, 1: 2}])).events
    test = RatingEvaluator.of(replace(shop, events=events[:2]), events[2:])
    figures = test.measure(Ratings(np.array([5, np.nan])))
    assert (figures["coverage"], figures["mae"]) == (0.5, 0.5)
    assert test.baselines()["bias"]["mae"] == pytest.approx((2 - 2 / 6 + 1 - 2 / 6) / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("purpose", "expected"),
    [
        (Purpose.FOR_YOU, {(True, (0, 1), (1, 2)), (False, (3,), (4,))}),
        (Purpose.DISCOVER, {(True, (0, 1), (2,)), (False, (3,), (4,))}),
        (Purpose.BUY_AGAIN, {(True, (0, 1), (1,))}),
        (Purpose.SIMILAR, {(False, (), (4,))}),
    ],
)
def test_cases(purpose, expected):
    kind = [Kind.PURCHASE] * 4 + [Kind.VIEW, Kind.PURCHASE]
    events = Events.of(
        product=[0, 1, 1, 2, 3, 4], customer=[0] * 4 + [1, 1], time=[1, 1, 3, 3, 4, 5], kind=kind
    )
    cases = Split(Dataset([Product(str(n)) for n in range(5)], events, 5), 2).queries(purpose, 10)
    assert {(one.returning, tuple(one.query.history.product), tuple(one.wanted)) for one in cases} == expected


@pytest.mark.parametrize("purpose", [Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS])
def test_nothing_after_the_cut_is_learnt_or_told_of_a_returning_customer(purpose):
    split = Split.latest(sample_shop(), 0.2)
    assert split.past.events.time.max() <= split.cut < split.future.time.min()
    assert max(review.time for review in split.past.reviews) <= split.cut
    cases = split.queries(purpose, 30)
    assert len(cases) == 30
    for case in cases:
        assert not case.returning or (case.query.history.time <= split.cut).all()
        assert not np.isin(case.query.context, case.wanted).any()


@pytest.mark.parametrize("purpose", [Purpose.FOR_YOU, Purpose.SIMILAR, Purpose.COMPLEMENTS])
@pytest.mark.parametrize("rated_at", [1, 4])
def test_a_purchase_that_was_rated_low_is_not_wanted(purpose, rated_at):
    events = Events.of(
        product=[0, 0], kind=[Kind.PURCHASE, Kind.RATING], rating=[np.nan, 1], time=[3, rated_at]
    )
    events = events[np.argsort(events.time)]
    assert Split(Dataset([Product("a")], events, 5), 2).queries(purpose, 10) == []


@dataclass(frozen=True, kw_only=True)
class Broken(Trending):
    def fit(self, data, progress=None):
        raise RuntimeError("Oops")


def test_a_comparison_goes_on_past_algorithms_that_cannot_learn():
    algorithms = {"broken": Broken(), "buy-again": BuyAgain(), "trending": Trending(), "item-cf": ItemCF()}
    result = compare_algorithms(algorithms, sample_shop(customers=400, kinds=[Kind.VIEW, Kind.RATING]), [5])
    entries = json.loads(json.dumps(result, allow_nan=False))["algorithms"]
    assert entries["broken"]["error"] == "RuntimeError: Oops"
    assert "needs purchases" in entries["buy-again"]["error"]
    popular, personal = (entries[name]["lists"]["for-you"]["at"]["5"] for name in ("trending", "item-cf"))
    assert personal["ndcg"]["low"] > popular["ndcg"]["high"]
    assert personal["coverage"] > popular["coverage"]
    assert personal["novelty"]["mean"] < popular["novelty"]["mean"]
    parts = personal["parts"]
    assert parts["new_customers"]["cases"] + parts["returning_customers"]["cases"] == personal["cases"]
    assert entries["item-cf"]["ratings"]["cases"] == result["rating_baselines"]["mean"]["cases"]


def test_a_shop_whose_tastes_change_is_told_to_retrain_more_often():
    steady = sample_shop(customers=700, kinds=[Kind.PURCHASE])
    calm, changing = staleness(steady), staleness(with_changed_tastes(steady, 0.5))
    assert (calm["retrain_days"] > 1, changing["retrain_days"]) == (True, 1)
    assert changing["thirds"][2]["loss"] > 0.3
    first = changing["thirds"][0]["arms"]
    assert first["stale Bayes"]["f1"] == first["retrained Bayes"]["f1"]
    assert staleness(sample_shop(customers=10)) is None
