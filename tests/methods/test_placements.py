"""Each method as a shop meets it: chosen for a placement, trained, stored and served."""

import subprocess
import sys

import pytest

from recommender import store
from recommender.engine.algorithms import BUILT_IN
from recommender.engine.terms import Kind
from recommender.engine.testing import check_algorithm
from recommender.models import Event, ModelVersion, Placement
from recommender.serving import recommend
from recommender.training.refresh import refresh
from tests.helpers import skus
from tests.methods.own_algorithm import Bargains
from tests.shop.catalog import ShopCatalog

REASONS = {
    "item-cf": "Because you bought Tea kit",
    "content": "Because you bought Tea kit",
    "weighted-hybrid": "Because you bought Tea kit",
    "meta-hybrid": "Because you bought Tea kit",
    "naive-bayes": "A likely choice after Tea kit",
    "nearest-neighbours": "Chosen by shoppers who chose Tea kit",
    "ordered-clustering": "Liked by shoppers with a similar taste",
    "kmeans-users": "Liked by shoppers with a similar taste",
    "hierarchical-users": "Liked by shoppers with a similar taste",
    "clickstream": "Liked by shoppers who favour the same ranges",
    "kmeans-xgboost": "Suits shoppers like you",
}


def choose(algorithm, **settings):
    Placement.objects.exclude(slug="discover").delete()
    placement = Placement.objects.get()
    placement.algorithm, placement.settings = algorithm, settings
    placement.save()


def buy(person, *products, order=None):
    for product in products:
        Event.objects.create(person=person, product=product.pk, kind=Kind.PURCHASE, order=order or person)


@pytest.mark.parametrize(("name", "reason"), REASONS.items())
def test_a_method_serves_a_customer_who_came_after_training(name, reason, history, products, train):
    choose(name)
    train()
    buy("newcomer", products["tea-0"])

    first, second = recommend("discover", customer="newcomer", count=2)

    assert first.reason == reason
    assert first.product.sku.startswith("tea-")
    assert second.product.sku != "tea-0"


def test_a_method_says_which_data_it_lacks(products, train):
    buy("only", products["tea-0"])
    choose("naive-bayes")
    train()
    version = ModelVersion.objects.get(algorithm="naive-bayes")
    assert version.status == ModelVersion.Status.SKIPPED
    assert "customers with an interest in two or more products" in version.message


def test_nearest_neighbours_sees_an_order_placed_since_training(history, products, train):
    choose("nearest-neighbours")
    train()
    buy("visitor", products["tea-0"])
    buy("other", products["tea-0"], products["bike-9"])
    refresh()
    reasons = {one.product.sku: one.reason for one in recommend("discover", customer="visitor", count=10)}
    assert reasons["bike-9"] == "Chosen by shoppers who chose Tea kit"


def test_nearest_neighbours_links_a_new_order_to_the_buyers_old_ones(history, products, train):
    buy("other", products["tea-0"])
    choose("nearest-neighbours")
    train()
    buy("visitor", products["tea-0"])
    buy("other", products["bike-9"], order="second")
    refresh()
    reasons = {one.product.sku: one.reason for one in recommend("discover", customer="visitor", count=10)}
    assert reasons["bike-9"] == "Chosen by shoppers who chose Tea kit"


def test_a_customer_with_no_history_is_placed_by_their_traits(history, train, monkeypatch):
    def traits(self, customers):
        return {key: {"club": f"club {int(key[1:]) % 4}", "age": 30} for key in customers}

    monkeypatch.setattr(ShopCatalog, "traits", traits)
    choose("kmeans-xgboost", segments=4)
    train()
    for customer, taste in [("c1000", "tea"), ("c1002", "bike")]:
        assert skus(recommend("discover", customer=customer, count=1))[0].startswith(taste)


def test_a_shops_own_algorithm_is_chosen_by_its_dotted_path(history, train, settings):
    settings.RECOMMENDER_ALGORITHMS = {"bargains": "tests.methods.own_algorithm.Bargains"}
    choose("bargains", limit=5)
    train()
    assert set(skus(recommend("discover", count=4))) == {"tea-0", "garden-0", "bike-0", "paint-0"}
    assert len(store.load(ModelVersion.objects.published().get(algorithm="bargains")).scorer.product) == 4


def test_a_shops_own_algorithm_meets_the_contract():
    check_algorithm(Bargains())


def test_no_algorithm_loads_more_than_numpy_for_serving():
    code = (
        f"import sys, pkgutil; [pkgutil.resolve_name(path) for path in {list(BUILT_IN.values())}];"
        "print(*{'scipy', 'sklearn', 'xgboost', 'nltk'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
