"""Each method's lists depend on the part that defines it: changing only that part changes them."""

from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.algorithms import BUILT_IN, built_in
from recommender.engine.algorithms.naive_bayes import NaiveBayes
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Purpose
from recommender.engine.testing import NOW, sample_shop, shop_of
from tests.engine.asking import scored

SHOP = sample_shop()
VISITORS = 20


def changed(value, path, change):
    """A copy of nested dataclasses, with `change` applied to the field at a dotted path."""
    name, _, rest = path.partition(".")
    old = getattr(value, name)
    return replace(value, **{name: changed(old, rest, change) if rest else change(old)})


def shuffled(array):
    return np.random.default_rng(0).permutation(array)


# By method, the fields of its scorer that define it, and another value for each.
PARTS = {
    "trending": {"ranking": lambda ranking: np.roll(ranking, -1)},
    "buy-again": {"interval": lambda days: days * 10, "repeat_rate": shuffled},
    "item-cf": {"neighbours.neighbour": shuffled},
    "content": {"neighbours.neighbour": shuffled},
    "weighted-hybrid": {"share": lambda share: 1.0, "collaborative.neighbours.neighbour": shuffled},
    "meta-hybrid": {"collaborative.neighbours.neighbour": shuffled, "content.neighbours.neighbour": shuffled},
    "naive-bayes": {"log_prior": np.zeros_like, "pair_counts.value": np.ones_like},
    "nearest-neighbours": {"fitted.by_product.column": shuffled},
    "ordered-clustering": {"is_member": np.zeros_like},
    "kmeans-users": {"cluster": shuffled},
    "hierarchical-users": {"cluster": shuffled},
    "clickstream": {"probabilities": lambda chances: 1 - chances, "clusters.members.column": shuffled},
    "kmeans-xgboost": {
        "builder.segments.centres.position": lambda centres: np.roll(centres, 1, axis=1),
        "builder.segments.encoder.group": shuffled,
        "forest.leaf": shuffled,
    },
}


def lists_of(model, purpose):
    histories = [SHOP.events[SHOP.events.customer == customer] for customer in range(VISITORS)]
    ranked = model.rank([Query(purpose, NOW + 10 * DAY, history) for history in histories])
    return [scores.product.tolist() for scores in ranked]


def test_every_single_method_is_covered():
    assert PARTS.keys() == BUILT_IN.keys() - {"auto"}


@pytest.mark.parametrize("name", PARTS)
def test_changing_a_defining_part_changes_the_lists(name):
    model = Model.fit(built_in(name)(), SHOP)
    purpose = Purpose.BUY_AGAIN if name == "buy-again" else Purpose.DISCOVER
    before = lists_of(model, purpose)
    assert lists_of(model, purpose) == before
    for path, change in PARTS[name].items():
        after = lists_of(changed(model, f"scorer.{path}", change), purpose)
        assert sum(old != new for old, new in zip(before, after, strict=True)) >= VISITORS / 4, path


def test_ordered_clustering_asks_a_cluster_member_who_is_not_among_the_visitors_closest():
    # The visitor's one pair is with the first customer. The next two form a pair of the same similarity,
    # so they are in the visitor's cluster. The last two are as close to the visitor, but in another.
    customers = [[0, 1, 2, 10], [3, 4, 5, 11], [4, 5, 11, 12], [3, 6, 7, 13], [6, 7, 14, 99]]
    scorer = built_in("ordered-clustering")(mates=1).fit(shop_of(customers))
    assert scored(scorer, [0, 1, 2, 3]).keys() == {10, 4, 5, 11}


def test_naive_bayes_counts_a_rare_pair_of_a_product_with_many():
    customers = [range(400), range(400), [0, 400]]
    assert 400 in scored(NaiveBayes().fit(shop_of(customers)), [0])
    assert 400 not in scored(NaiveBayes(neighbours=400).fit(shop_of(customers)), [0])


def test_naive_bayes_stays_bounded_where_every_pair_occurs():
    scorer = NaiveBayes(neighbours=5000).fit(shop_of([range(3500)]))
    assert 9_000_000 < len(scorer.pair_counts.column) <= 10_000_000


def test_clickstream_looks_beyond_the_clusters_only_if_it_may():
    # The visitor likes only a brand that is minor for the others, and so would lead a cluster of their own.
    shop = shop_of([[0, 1, 2, 3]] * 2)
    products = [replace(product, brand=brand) for product, brand in zip(shop.products, "ABBB", strict=True)]
    algorithm, shop = built_in("clickstream")(general_threshold=0.5), replace(shop, products=products)
    assert scored(algorithm.fit(shop), [0]).keys() == {1, 2, 3}
    assert not scored(replace(algorithm, fall_back=False).fit(shop), [0])


def test_clickstream_makes_no_more_clusters_than_it_may():
    assert built_in("clickstream")(max_leaders=2).fit(SHOP).notes()["clusters"] == 2
