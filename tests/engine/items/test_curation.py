"""What every algorithm's lists keep to: complements, true claims, and turns among equals."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.algorithms.auto import Auto
from recommender.engine.algorithms.content import Content
from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.filters import Between, ProductFilter
from recommender.engine.items.baskets import Baskets
from recommender.engine.items.hubs import Hubs
from recommender.engine.items.ties import taking_turns
from recommender.engine.model import Model
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Purpose, Reason
from recommender.engine.testing import NOW, shop_of
from recommender.engine.testing.contract import reloaded

RANGES = ["Aster", "Borage", "Clover", "Dahlia", "Erica", "Fennel"]
KINDS = {"Tent": ("Sleep", 300), "Mat": ("Sleep", 40), "Stove": ("Cook", 80), "Pan": ("Cook", 20)}
CAMPING = [
    Product(f"{name} {kind}", f"{name} {kind}", categories=(department, f"{kind}s"), price=price)
    for name in RANGES
    for kind, (department, price) in KINDS.items()
]


def shop(orders, products=CAMPING):
    """Each order is a customer, its age in days, and product keys."""
    position = {product.key: number for number, product in enumerate(products)}
    lines = []
    for order, (customer, days, keys) in enumerate(sorted(orders, key=lambda order: -order[1])):
        lines += [(customer, NOW - days * DAY, position[key], order) for key in keys]
    columns = dict(zip(["customer", "time", "product", "order"], zip(*lines, strict=True), strict=False))
    return Dataset(products, Events.of(**columns), NOW)


def paired_orders(*pairs):
    """Six customers for each range, who take turns with the pairs of kinds."""
    orders = []
    for customer in range(6 * len(RANGES)):
        name, kinds = RANGES[customer // 6], pairs[customer % len(pairs)]
        orders.append((customer, customer % 5, [f"{name} {kind}" for kind in kinds]))
    return orders


def ask(model, purpose, *context, count=4, now=NOW):
    return model.suggest([model.query(purpose, now, context=context, count=count, shown=count)])[0]


def complements(model, *context, count=4):
    return [one.key for one in ask(model, Purpose.COMPLEMENTS, *context, count=count)]


def kinds_of(keys):
    return {key.split()[-1] for key in keys}


USUAL = paired_orders(("Tent", "Mat"), ("Stove", "Pan"))
EVERY = pytest.mark.parametrize(
    "algorithm", [Auto(), ItemCF(), Content(), Trending()], ids=lambda one: one.title
)


@EVERY
def test_a_kind_that_nobody_orders_twice_is_no_complement_of_itself(algorithm):
    model = Model.fit(algorithm, shop(USUAL))
    model = replace(model, items=reloaded(model.items))

    assert kinds_of(complements(model, "Aster Tent")) == {"Mat"}
    assert not kinds_of(complements(model, "Aster Tent", "Borage Mat")) & {"Tent", "Mat"}


def test_a_kind_that_people_order_in_numbers_is():
    pans = [(100 + n, 1, [f"{RANGES[n % 6]} Pan", f"{RANGES[(n + 1 + n // 6) % 6]} Pan"]) for n in range(12)]
    model = Model.fit(Auto(), shop(USUAL + pans))

    assert "Pan" in kinds_of(complements(model, "Aster Pan", count=6))
    assert "Tent" not in kinds_of(complements(model, "Aster Tent", count=6))


@pytest.mark.parametrize(("sold_tents", "is_offered"), [(1, True), (2, False)])
def test_a_kind_is_ruled_out_only_once_two_of_its_products_have_sold(sold_tents, is_offered):
    pans = [(n, 1, [f"{RANGES[n % 6]} Pan", f"{RANGES[(n + 1) % 6]} Pan"]) for n in range(30)]
    tents = [(100 + n, 1, [f"{RANGES[n % sold_tents]} Tent", "Aster Mat"]) for n in range(12)]
    model = Model.fit(Content(), shop(pans + tents))

    assert ("Tent" in kinds_of(complements(model, "Fennel Tent", count=6))) == is_offered


def test_an_unsold_product_gets_the_kinds_and_prices_that_go_with_its_own():
    products = [replace(one, price=one.price * (1 if one.key < "D" else 10)) for one in CAMPING]
    products.append(Product("Gorse Tent", "Gorse Tent", categories=("Sleep", "Tents"), price=2800))
    model = Model.fit(Auto(), shop(USUAL, products))

    assert set(complements(model, "Gorse Tent", count=3)) == {"Dahlia Mat", "Erica Mat", "Fennel Mat"}


@pytest.mark.parametrize("has_categories", [True, False])
def test_with_no_orders_complements_are_other_kinds_of_the_range_or_nothing(has_categories):
    products = [*CAMPING, Product("Lone Lamp", "Lone Lamp", categories=("Light",))]
    if not has_categories:
        products = [replace(product, categories=()) for product in products]
    model = Model.fit(Auto(), shop([], products))

    assert set(complements(model, "Aster Tent")) == {"Aster Mat", "Aster Stove", "Aster Pan"}
    assert complements(model, "Lone Lamp") == complements(model, "unknown") == []


def test_with_no_orders_one_models_accessories_go_together():
    titles = [f"{thing} for Orbit {n}" for n in (7, 8) for thing in ("Slim Case", "Charger", "Strap")]
    products = [Product(title, title, brand="Orbit", categories=("Accessories",)) for title in titles]
    model = Model.fit(Auto(), shop([], products))

    assert set(complements(model, "Slim Case for Orbit 8")) == {"Charger for Orbit 8", "Strap for Orbit 8"}


@EVERY
def test_one_customers_orders_are_shown_to_nobody(algorithm):
    products = [*CAMPING, Product("cream", "Rash cream", categories=("Health",))]
    hers = [(99, days / 10, ["Aster Pan", "cream"]) for days in range(10)]
    model = Model.fit(algorithm, shop(USUAL + hers, products))

    assert "cream" not in complements(model, "Aster Pan", count=30)
    if Purpose.TRENDING in algorithm.purposes:
        assert "cream" not in [one.key for one in ask(model, Purpose.TRENDING, count=30)]


@pytest.mark.parametrize("algorithm", [Auto(), ItemCF()], ids=lambda one: one.title)
@pytest.mark.parametrize(
    ("customers", "reason"), [([90, 90, 90, 91], Reason.FOLLOWS), ([90, 91, 92], Reason.TOGETHER)]
)
def test_bought_together_takes_three_different_customers(algorithm, customers, reason):
    orders = [(customer, 1, ["Aster Tent", "Erica Pan"]) for customer in customers]
    model = Model.fit(algorithm, shop(USUAL + orders))

    reasons = {one.key: one.reason for one in ask(model, Purpose.COMPLEMENTS, "Aster Tent", count=30)}

    assert (reasons["Aster Mat"], reasons["Erica Pan"]) == (Reason.TOGETHER, reason)


def test_pairs_are_counted_as_a_plain_loop_counts_them():
    random = np.random.default_rng(0)
    keys = [product.key for product in CAMPING[:8]]
    orders = [(random.integers(9), 1, random.choice(keys, random.integers(1, 5))) for _ in range(60)]
    seen = {(who, a, b) for who, _, lines in orders for a in lines for b in lines if a != b}
    expected = Counter((keys.index(a), keys.index(b)) for _, a, b in seen)

    baskets = Baskets.of(shop(orders).events)

    assert dict(baskets.customers_by_pair(baskets.product, 8).todok().items()) == expected


def test_right_now_means_selling_now():
    season = [(100 + n, 28 + n / 10, ["Fennel Stove"]) for n in range(200)]
    slow = [(n, n * 2, [f"{RANGES[n % 2]} Pan"]) for n in range(90)]
    model = Model.fit(Trending(), shop(season + slow))

    reasons = {one.key: one.reason for one in ask(model, Purpose.FOR_YOU)}

    assert list(reasons.values()) == [Reason.TRENDING, Reason.TRENDING, Reason.CATALOGUE]
    assert list(reasons)[-1] == "Fennel Stove"
    assert {one.reason for one in ask(model, Purpose.TRENDING, now=NOW + 20 * DAY)} == {Reason.CATALOGUE}


@pytest.mark.parametrize("is_one_person", [True, False])
def test_a_refresh_counts_a_returning_buyer_once(is_one_person):
    model = Model.fit(Trending(), shop([(0, 1, ["Aster Pan"])]))
    order = shop([(0, 0, ["Aster Pan"])])
    for _ in range(3):
        model = model.refreshed(replace(order, earlier=order.events if is_one_person else Events.of()))

    assert [one.reason for one in ask(model, Purpose.TRENDING)] == (
        [] if is_one_person else [Reason.TRENDING]
    )


def test_a_hub_keeps_only_the_lists_in_which_it_scores_best():
    others = np.arange(1, 20)
    lists = [
        Scores.of(np.r_[0, others + 19 * n], np.r_[50 + n, 1 / others], Reason.FOLLOWS) for n in range(100)
    ]
    baskets = Baskets.of(shop_of([[n, n + 1] for n in range(100)]).events)

    hubs = Hubs.of(lists, baskets, size=2000)

    assert [n for n in range(100) if 0 in hubs.demoted(lists[n]).product[:10]] == list(range(85, 100))


def test_equal_products_take_turns_by_page_and_day_but_not_by_reload():
    prints = [Product(str(n), f"Poster No. {n}", categories=("Posters",), price=9) for n in range(40)]
    model = Model.fit(Auto(), shop([], [*prints, CAMPING[0]]))

    def shown(purpose, *context, day=0):
        return [one.key for one in ask(model, purpose, *context, now=NOW + day * DAY)]

    assert len({key for n in range(40) for key in shown(Purpose.SIMILAR, str(n))}) > 30
    assert len({key for day in range(40) for key in shown(Purpose.FOR_YOU, day=day)}) > 30
    assert shown(Purpose.SIMILAR, "0") == shown(Purpose.SIMILAR, "0")


def test_with_no_orders_a_brand_offers_add_ons_and_not_its_other_big_things_or_colours():
    catalogue = [
        ("Trail Runner Board Red", "Boards", 400),
        ("Trail Runner Board Ocean", "Sale", 200),
        ("Piste Skis", "Skis", 380),
        ("Grip Bindings", "Bindings", 120),
        ("Grip Bindings", "Bindings", 130),
        ("Hot Wax", "Care", 9),
    ]
    products = [
        Product(str(number), title, brand="Firn", categories=(category,), price=price)
        for number, (title, category, price) in enumerate(catalogue)
    ]
    model = Model.fit(Auto(), shop([], products))

    titles = [catalogue[int(key)][0] for key in complements(model, "0")]

    assert sorted(titles[:2]) == ["Grip Bindings", "Hot Wax"]
    assert titles[2:] == ["Grip Bindings"]


@pytest.mark.parametrize("algorithm", [Auto(), ItemCF()], ids=lambda one: one.title)
def test_one_persons_many_orders_do_not_outvote_several_customers(algorithm):
    products = [replace(product, categories=()) for product in CAMPING]
    tests = [(99, 1, ["Aster Tent", "Erica Pan"])] * 10
    model = Model.fit(algorithm, shop(USUAL + tests, products))

    assert complements(model, "Aster Tent")[0] == "Aster Mat"


def test_scores_that_are_close_but_not_equal_keep_their_order():
    scores = Scores.of(np.arange(30), NOW - DAY * np.arange(30), Reason.CATALOGUE)

    assert taking_turns(scores, Query(Purpose.FOR_YOU, NOW)).product.tolist() == list(range(30))


@pytest.mark.parametrize(("is_shop_wide", "kinds"), [(True, {"Mat"}), (False, {"Mat", "Stove", "Pan"})])
def test_only_a_filter_for_this_list_lets_unrelated_products_in(is_shop_wide, kinds):
    model = Model.fit(Trending(), shop(paired_orders(("Tent", "Mat"), ("Stove", "Pan"))))
    affordable = ProductFilter((Between("price", high=100),), is_shop_wide)
    options = {"context": ["Aster Tent"], "product_filter": affordable, "count": 20, "shown": 20}

    (found,) = model.suggest([model.query(Purpose.COMPLEMENTS, NOW, **options)])

    assert kinds_of(one.key for one in found if not one.key.startswith("Aster")) == kinds
