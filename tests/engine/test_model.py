from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.algorithms import built_in
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.filters import InCategory, ProductFilter
from recommender.engine.model import Model
from recommender.engine.terms import DAY, DEFAULT_DIVERSITY, Kind, Purpose, Reason
from recommender.engine.testing import NOW, reloaded, sample_shop, shop_of, taste_of

TEAPOT = Product("new", "Yellow teapot", brand="Tea Co 0", categories=("Leisure", "Tea"), added=NOW)


def stored(model):
    return Model(reloaded(model.items), reloaded(model.scorer))


@pytest.fixture(scope="module")
def shop():
    return sample_shop(customers=60)


@pytest.fixture(scope="module", params=["auto", "item-cf"])
def model(request, shop):
    return stored(Model.fit(built_in(request.param)(), shop))


@pytest.fixture(scope="module")
def refreshed(model, shop):
    return stored(model.refreshed(Dataset([*shop.products, TEAPOT], Events.of(), NOW)))


def answer(model, purpose=Purpose.FOR_YOU, viewed=(), now=NOW, **more):
    history = History.of(product=range(len(viewed)), kind=Kind.VIEW, time=NOW)
    return model.suggest([model.query(purpose, now, history, viewed, **more)])[0]


def describe(keys):
    return {product.key: product for product in (TEAPOT, Product("odd", "Xylophone")) if product.key in keys}


def keys(suggestions):
    return [suggestion.key for suggestion in suggestions]


def tea_share(suggestions):
    return np.mean([taste_of(int(key[1:])) == 0 for key in keys(suggestions) if key != "new"])


def test_an_unknown_product_has_similar_ones_at_once(model, shop):
    similar = answer(model, Purpose.SIMILAR, context=["new"], describe=describe, count=4)
    assert [shop.products[int(key[1:])].title.split()[1] for key in keys(similar)] == ["teapot"] * 4
    assert {(one.reason, one.because) for one in similar} == {(Reason.ALIKE, "new")}


def test_an_unknown_product_counts_in_a_history_but_lends_no_false_reason(model):
    for purpose, asked in (Purpose.FOR_YOU, "viewed"), (Purpose.COMPLEMENTS, "context"):
        suggestions = answer(model, purpose, describe=describe, **{asked: ["new"]})
        assert tea_share(suggestions) >= 0.7
        assert {one.because for one in suggestions} - {""} == {"new"}
        assert {one.reason for one in suggestions} <= {Reason.ALIKE, Reason.FOLLOWS, Reason.TRENDING}


def test_a_product_that_nothing_describes_or_resembles_is_ignored(model):
    plain = answer(model, viewed=["p1"])
    assert answer(model, viewed=["p1", "gone", "odd"], describe=describe) == plain


def test_a_product_that_came_with_a_refresh_needs_no_description(refreshed):
    similar = answer(refreshed, Purpose.SIMILAR, context=["new"], describe=pytest.fail)
    assert tea_share(similar) == 1
    assert "new" not in keys(similar)


def test_a_newcomer_takes_the_last_shown_slot_of_a_list_that_it_suits(refreshed):
    usual = keys(answer(refreshed, viewed=["p0"], shown=4))
    given = answer(refreshed, viewed=["p0"], shown=4, newcomer=True)
    assert keys(given) == [*usual[:3], "new", *usual[3:-1]]
    assert given[3].reason is Reason.NEW


@pytest.mark.parametrize(
    "asked",
    [
        {"purpose": Purpose.SIMILAR, "context": ["p1"]},
        {"purpose": Purpose.SIMILAR, "context": ["new"]},
        {"purpose": Purpose.DISCOVER, "viewed": ["p0", "new"]},
        {"viewed": ["p0"], "product_filter": ProductFilter((InCategory.of("Garden"),))},
        {"viewed": ["p0"], "now": NOW + 60 * DAY},
        {"viewed": ["p0"], "shown": 1},
    ],
)
def test_a_newcomer_stays_out_where_it_does_not_belong(refreshed, asked):
    assert "new" not in keys(answer(refreshed, newcomer=True, **asked))


@pytest.mark.parametrize(
    ("gender", "category", "in_similar", "in_for_you"),
    [("women", "Boots", True, True), ("men", "Boots", False, False), ("women", "Socks", False, True)],
)
def test_a_newcomer_keeps_to_the_lists_sex_and_among_alternatives_to_the_category(
    gender, category, in_similar, in_for_you
):
    def boot(key, gender, category, added=None):
        return Product(key, "Alder boot", categories=[category], attributes={"gender": gender}, added=added)

    products = [boot(f"p{number}", "women", "Boots") for number in range(6)]
    products += [Product(title, title) for title in ("Mug", "Lamp", "Rug")]
    fitted = Model.fit(built_in("auto")(), Dataset(products, Events.of(), NOW))
    model = fitted.refreshed(Dataset([*products, boot("new", gender, category, NOW)], Events.of(), NOW))

    assert (
        "new" in keys(answer(model, Purpose.SIMILAR, context=["p0"], shown=3, newcomer=True))
    ) is in_similar
    assert ("new" in keys(answer(model, viewed=["p0"], shown=3, newcomer=True))) is in_for_you


def test_a_product_that_many_have_seen_is_no_newcomer(refreshed, shop):
    views = Events.of(product=[120] * 20, customer=range(20), kind=Kind.VIEW, time=NOW)
    seen = refreshed.refreshed(Dataset([*shop.products, TEAPOT], views, NOW))
    assert Reason.NEW not in [one.reason for one in answer(seen, viewed=["p0"], newcomer=True)]


@pytest.mark.parametrize(("diversity", "bags"), [(0, 10), (DEFAULT_DIVERSITY, 8), (1, 1)])
def test_diversity_limits_the_colours_of_one_thing(diversity, bags):
    colours = [
        "red",
        "green",
        "blue",
        "pink",
        "black",
        "white",
        "grey",
        "brown",
        "teal",
        "gold",
        "lime",
        "plum",
    ]
    others = ["mug", "vase", "lamp", "rug", "clock", "bowl", "fork", "chair", "desk", "towel"]
    titles = [f"Jumbo bag {colour}" for colour in colours] + others
    shop = shop_of([range(12), range(22), range(22)], [Product(title, title) for title in titles])
    suggestions = answer(Model.fit(built_in("trending")(), shop), diversity=diversity)
    assert len(suggestions) == 10
    assert sum("bag" in key for key in keys(suggestions)) == bags


def test_purchases_return_only_in_a_shop_whose_customers_repeat():
    once = shop_of([[0, 1], [0, 2], [0, 1]])
    twice = replace(once, events=replace(once.events, customer=np.array([0, 0, 0, 0, 1, 1])))
    lists = []
    for shop in (once, twice):
        model = Model.fit(built_in("trending")(), shop)
        query = model.query(Purpose.FOR_YOU, NOW, History.of(product=[0], time=NOW), ["p0"])
        lists.append(keys(model.suggest([query])[0]))
    assert ["p0" in listed for listed in lists] == [False, True]
