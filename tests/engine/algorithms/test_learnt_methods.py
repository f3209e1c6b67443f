"""The methods with a classifier inside, and all of them on shops of odd shapes."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import xgboost

from recommender.engine.algorithms import BUILT_IN, built_in
from recommender.engine.algorithms.base import MissingDataError
from recommender.engine.algorithms.clickstream import Clickstream
from recommender.engine.algorithms.kmeans_xgboost import KMeansXGBoost
from recommender.engine.algorithms.kmeans_xgboost.examples import hold_out_latest
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.fitting import fit_and_validate
from recommender.engine.interactions import Interactions
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Kind, Purpose, Route
from recommender.engine.testing import NOW, reloaded, sample_shop, shop_of, taste_of
from tests.engine.asking import query_of

METHODS = [name for name in BUILT_IN if name not in ("auto", "trending", "buy-again")]


@pytest.mark.parametrize("name", METHODS)
def test_a_shop_with_views_alone_gets_lists_of_the_visitors_taste(name):
    algorithm = built_in(name)()
    shop = sample_shop(kinds=[Kind.VIEW if name != "nearest-neighbours" else Kind.PURCHASE])
    scorer = algorithm.fit(shop)
    history = History.of(product=[1, 7, 13], kind=Kind.VIEW, time=NOW)
    for query in Query(Purpose.DISCOVER, NOW, history), Query(Purpose.SIMILAR, NOW, context=np.array([1])):
        assert np.mean(taste_of(scorer.score(query).best(8).product) == 1) > 0.6


@pytest.mark.parametrize("name", METHODS)
def test_a_tiny_shop_trains_or_is_told_what_it_lacks(name):
    algorithm, fitted = built_in(name)(), 0
    for seed in range(16):
        random = np.random.default_rng(seed)
        size, count = random.integers(1, 12), random.integers(1, 4 * seed + 2)
        kind = random.choice(random.choice(list(Kind), 2), count)
        events = Events.of(
            product=random.integers(size, size=count),
            customer=random.integers(1 + seed, size=count),
            kind=kind,
            rating=np.where(kind == Kind.RATING, random.uniform(1, 5, count), np.nan),
            time=NOW - np.sort(random.integers(1 + seed % 3 * 50, size=count))[::-1] * DAY,
            order=np.where(kind == Kind.PURCHASE, random.integers(-1, 3, count), -1),
        )
        words = ["", "tea", "red tea", "pump"]
        products = [Product(str(n), random.choice(words), brand=random.choice(words)) for n in range(size)]
        with suppress(MissingDataError):
            model, _ = fit_and_validate(algorithm, Dataset(products, events, NOW))
            queries = [
                Query(one, NOW, events[events.customer == 0], events.product[:1])
                for one in algorithm.purposes
            ]
            assert all(
                np.isfinite(scores.score).all() for scores in reloaded(model.scorer).score_many(queries)
            )
            fitted += 1
    assert fitted


def test_clickstream_classifiers_learn_that_long_sought_visits_mean_more():
    scorer = Clickstream().fit(sample_shop())
    notes = scorer.notes()
    assert list(notes["classifiers"]) == ["decision tree", "neural network", "extra trees"]
    for figures in notes["classifiers"].values():
        assert len(figures["folds"]) == 4
        assert figures["accuracy"] > 0.8 > notes["converted_share"]
        assert figures["average_precision"] <= notes["classifiers"][notes["winner"]]["average_precision"]

    seconds, routes = [120, 3], [Route.SEARCH, Route.BROWSING]
    views = History.of(product=[0, 1], kind=Kind.VIEW, time=NOW, seconds=seconds, route=routes)
    assert np.mean(taste_of(scorer.score(Query(Purpose.DISCOVER, NOW, views)).best(5).product) == 0) > 0.5


def test_no_feature_comes_from_after_a_label():
    shop = sample_shop()
    known, held_out = hold_out_latest(shop)
    assert np.isin(held_out.customer, known.events.customer).all()
    assert 0.3 <= len(held_out) / len(Interactions.of(shop.events)) < 0.4
    for customer, time in zip(held_out.customer, held_out.time, strict=True):
        assert known.events.time[known.events.customer == customer].max() <= time


def test_a_held_out_rating_is_not_known():
    known, held_out = hold_out_latest(shop_of([{0: 5, 1: 4, 2: 1}] * 5))
    assert len(held_out) == 5
    for customer, product in zip(held_out.customer, held_out.product, strict=True):
        assert product not in known.events.product[known.events.customer == customer]


def test_kmeans_xgboost_lists_a_product_without_events_to_those_whose_taste_it_suits():
    shop, teapot = sample_shop(kinds=[Kind.PURCHASE]), 24
    model = Model.fit(KMeansXGBoost(), replace(shop, events=shop.events[shop.events.product != teapot]))
    tea_lover, gardener = (replace(query_of(own), count=20) for own in ([0, 6, 48], [1, 7, 49]))
    assert teapot in model.rank([tea_lover])[0].product
    assert teapot not in model.rank([gardener])[0].product


def test_kmeans_xgboost_learns_that_customers_buy_the_same_again():
    random = np.random.default_rng(0)
    staples = random.integers(100, size=(200, 3))
    week, customer, slot = np.indices((4, 200, 3)).reshape(3, -1)
    events = Events.of(product=staples[customer, slot], customer=customer, time=NOW - (4 - week) * 7 * DAY)
    model = Model.fit(KMeansXGBoost(trees=20), Dataset([Product(str(n)) for n in range(100)], events, NOW))
    query = Query(Purpose.FOR_YOU, NOW, events[events.customer == 0], count=3)
    assert set(model.rank([query])[0].product) == set(staples[0])


@pytest.mark.parametrize("kinds", [[Kind.PURCHASE], [Kind.RATING]])
def test_the_stored_trees_give_xgboosts_own_probabilities(kinds, monkeypatch):
    fitted, fit = [], xgboost.XGBClassifier.fit
    monkeypatch.setattr(xgboost.XGBClassifier, "fit", lambda *given: fitted.append(fit(*given)) or fitted[0])
    scorer, query = KMeansXGBoost(trees=20).fit(sample_shop(kinds=kinds)), query_of({0: 5, 6: 4})
    scores = scorer.score(query)
    chances = fitted[0].predict_proba(
        scorer.builder.features(scorer.builder.visitor(query), scores.product).T
    )
    np.testing.assert_allclose(scores.score, chances @ (scorer.classes * (scorer.classes > 3)), atol=1e-4)


def test_kmeans_xgboost_predicts_higher_ratings_within_the_visitors_taste():
    scorer = KMeansXGBoost(trees=40).fit(sample_shop(customers=600, kinds=[Kind.RATING]))
    products = np.arange(12, 60)
    predicted = scorer.rate(query_of({0: 5, 6: 5}), products)
    own = taste_of(products) == 0
    assert predicted.rating[own].mean() > predicted.rating[~own].mean() + 1
    assert predicted.chance[own].mean() > 0.8


def test_grid_search_replaces_the_settings_that_it_tunes():
    algorithm = KMeansXGBoost(trees=5, depth=1, rate=0.001)
    shop = sample_shop(customers=60, kinds=[Kind.PURCHASE])
    tuned = replace(algorithm, grid_search=True).fit(shop).notes()["parameters"]
    assert (tuned["learning_rate"], tuned["n_estimators"]) == (0.11, 5)
    assert tuned["max_depth"] > 1
