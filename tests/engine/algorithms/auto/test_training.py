from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from recommender.engine.algorithms.auto.features.matrix import feature_matrix
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType
from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.algorithms.auto.training.feature_builder import FeatureBuilder
from recommender.engine.algorithms.auto.training.folds import customer_folds, time_folds
from recommender.engine.algorithms.auto.training.queries import HeldOutEvents
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.terms import DAY, Purpose
from recommender.engine.testing import NOW, sample_shop


@pytest.fixture(scope="module")
def shop():
    return sample_shop()


def test_customer_folds_hold_out_everyone_once_and_hide_them_from_the_features(shop):
    held_out_customers = []
    for fold in customer_folds(shop.events):
        known, held_out = fold.known(shop), fold.held_out(shop)
        assert not np.isin(known.events.customer, held_out.customers).any()
        held_out_customers += held_out.customers.tolist()
    assert sorted(held_out_customers) == np.unique(shop.events.customer[shop.events.shows_interest]).tolist()


def features_at(shop, cut, queries):
    store = FeatureBuilder(shop, 7 * DAY).build(shop.until(cut))
    return [feature_matrix(store.candidates(query), store) for query in queries]


def training_queries_at(shop, cut, purpose):
    held_out = HeldOutEvents(shop.events, cut, NOW)
    return list(held_out.queries(purpose, np.sort(held_out.customers)))


def test_changing_events_after_the_cut_changes_no_training_feature(shop):
    cut = time_folds(shop.events)[0].cut
    later = shop.events.time > cut
    product = np.where(later, (shop.events.product * 7 + 1) % len(shop.products), shop.events.product)
    changed = replace(shop, events=replace(shop.events, product=product), reviews=())

    def trained_on(data):
        queries = [
            labelled
            for labelled in training_queries_at(data, cut, Purpose.FOR_YOU)
            if labelled.query.now == cut
        ]
        return features_at(data, cut, [labelled.query for labelled in queries]), [
            one.relevant for one in queries
        ]

    (features, wanted), (other_features, other_wanted) = trained_on(shop), trained_on(changed)
    assert len(features) == len(other_features) > 20
    assert all(map(np.array_equal, features, other_features))
    assert not any(map(np.array_equal, wanted, other_wanted))


@pytest.mark.parametrize("purpose", [Purpose.FOR_YOU, Purpose.DISCOVER, Purpose.COMPLEMENTS])
def test_a_training_query_knows_nothing_of_what_came_after_its_moment(shop, purpose):
    queries = training_queries_at(shop, time_folds(shop.events)[0].cut, purpose)
    assert len(queries) > 50
    for labelled in queries:
        assert (labelled.query.history.time <= labelled.query.now).all()
        assert not np.isin(labelled.relevant, labelled.query.context).any()


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_loss(seed):
    random = np.random.default_rng(seed)
    gain = np.array([1, 0, 0.3, 0, 0, 0, 2, 0])
    examples = Examples(np.zeros((8, 1)), gain, 1 + random.random(8), lengths=np.array([5, 3]))
    scores = random.normal(size=8)
    assert examples.gradient(scores) == pytest.approx(approx_fprime(scores, examples.loss), abs=1e-5)


def test_a_customer_who_repeats_an_order_counts_once():
    def weight_from_first_to_second(repeats):
        """Five customers order products 0 and 2, and one orders 0 and 1, all at the same time."""
        orders = np.repeat(np.arange(5 + repeats), 2)
        events = Events.of(product=[0, 2] * 5 + [0, 1] * repeats, order=orders, customer=orders.clip(max=5))
        data = Dataset([Product(str(n)) for n in range(3)], events, NOW)
        graph = FeatureBuilder(data, DAY).build(data).graph
        weights = graph.edge_weights(np.array([0]), graph.neighbour[:1], 3)[EdgeType.SAME_RECENT_ORDER, 0]
        return weights[1] / weights[2]

    assert weight_from_first_to_second(10) == pytest.approx(1 / 5, abs=0.01)
