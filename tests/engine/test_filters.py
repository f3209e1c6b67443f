"""Filters by category and attribute, on one product and on a whole catalogue."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.engine.algorithms.auto import Auto
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.filters import Between, InCategory, OneOf, ProductFilter, value_key
from recommender.engine.items.filter_index import FilterIndex
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import Kind, Purpose, Reason
from recommender.engine.testing import NOW, reloaded, sample_shop, taste_of

BOOT = Product("boot", categories=["Shop", "Women", "Boots"], also_in=[["Sale"], ["Größen", "> 40"]])


@pytest.mark.parametrize(
    "category",
    ["boots", "WOMEN > Boots", "Shop  >  Women", "> Shop > Women", "Sale", "> Sale", "GRÖSSEN", "> 40"],
)
def test_a_name_or_a_path_finds_a_product(category):
    assert InCategory.of(category).accepts(BOOT)


@pytest.mark.parametrize("category", ["Men > Boots", "Shop > Boots", "> Women", "Boot", "Boots > Sale"])
def test_another_path_does_not(category):
    assert not InCategory.of(category).accepts(BOOT)


values = st.sampled_from(["9", 9, 9.0, 9.5, "Red", "red", True, 1, -2])
names = st.sampled_from(["size", "colour", "price", "brand"])
paths = st.lists(st.sampled_from(["Men", "men", "Boots", "Sale"]), max_size=3)
products = st.builds(
    Product,
    key=st.just(""),
    brand=st.sampled_from(["", "Red"]),
    price=st.sampled_from([None, 9.0, 1.0]),
    categories=paths,
    also_in=st.lists(paths, max_size=2),
    attributes=st.dictionaries(names, values | st.lists(values, max_size=3)),
)
conditions = st.one_of(
    st.builds(OneOf, names, st.frozensets(values.map(value_key), max_size=2)),
    st.builds(Between, names, st.sampled_from([-np.inf, 1, 9]), st.sampled_from([1, 9, np.inf])),
    paths.map(" > ".join).map(InCategory.of),
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(products, max_size=6), st.lists(conditions, max_size=2))
def test_the_index_agrees_with_testing_each_product(catalogue, wanted):
    product_filter = ProductFilter(tuple(wanted))
    index = reloaded(FilterIndex.of(catalogue))
    assert index.matching(product_filter).tolist() == list(map(product_filter.accepts, catalogue))


@pytest.fixture(scope="module")
def auto():
    shop = sample_shop()
    return Model.fit(Auto(), replace(shop, products=[*shop.products, Product("unsold")]))


@pytest.mark.parametrize("purpose", [Purpose.FOR_YOU, Purpose.SIMILAR])
def test_auto_scores_every_given_product_and_the_related_ones_first(auto, purpose):
    given = ["p1", "p2", "p6", "p12", "unsold"]
    history = History.of(product=[0], kind=Kind.VIEW, time=NOW)
    context = ["p0"] if purpose.needs_products else []
    query = auto.query(purpose, NOW, history, ["p0"], context, among=[*given, "unknown"])
    (found,) = auto.suggest([query])
    assert sorted(one.key for one in found) == sorted(given)
    assert {one.key for one in found[:2]} == {"p6", "p12"}
    assert {one.key: one.reason for one in found}["unsold"] is Reason.CATALOGUE


def test_excluded_products_take_no_place(auto):
    def ask(**options):
        wanted = ProductFilter((InCategory.of("Leisure > Garden"),))
        return auto.rank([auto.query(Purpose.FOR_YOU, NOW, product_filter=wanted, **options)])[0].product

    first = ask(count=5)
    second = ask(count=5, exclude=auto.items.vocabulary.keys(first))
    assert [*first, *second] == ask(count=10).tolist()
    assert taste_of(second).tolist() == [1] * 5


@pytest.mark.parametrize("step", [2, 500])
def test_trending_ranks_a_wide_or_a_narrow_choice(step):
    sold = np.random.default_rng(0).integers(3000, size=30_000)
    events = Events.of(product=sold, customer=np.arange(len(sold)), time=NOW)
    model = Model.fit(Trending(), Dataset([Product(str(n)) for n in range(3000)], events, NOW))
    candidates = np.arange(3000) % step == 0
    (found,) = model.rank([Query(Purpose.TRENDING, NOW, count=4, candidates=candidates)])
    assert found.score.tolist() == sorted(np.bincount(sold)[::step], reverse=True)[:4]
