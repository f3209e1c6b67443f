"""`auto` learns which attributes go together, in a synthetic clothes shop."""

from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.algorithms.auto import Auto
from recommender.engine.algorithms.auto.ranking.compatibility import fit_compatibility
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Kind, Purpose
from recommender.engine.testing import NOW, reloaded

GARMENTS = ("jacket", "hoodie", "shorts", "tee", "tank", "trousers")
FABRICS = ("wool", "cotton", "linen", "fleece", "mesh", "denim", "silk", "jersey")
SIZE = len(GARMENTS) * len(FABRICS) * 2


def clothes_shop(share_for_others, seed=0):
    """Even products are for men. Each has a twin for women with the same words, and colours are random."""
    random = np.random.default_rng(seed)
    products = []
    for garment in GARMENTS:
        for fabric in FABRICS:
            for gender in ("men", "women"):
                attributes = {"gender": gender, "colour": str(random.integers(5))}
                products.append(Product(str(len(products)), f"{fabric} {garment}", attributes=attributes))

    customer = np.repeat(np.arange(150), 4)
    is_for_other = random.random(len(customer)) < share_for_others
    product = random.integers(SIZE // 2, size=len(customer)) * 2 + (customer + is_for_other) % 2
    is_bought = np.arange(len(customer)) % 4 >= 2
    events = Events.of(
        product=product,
        customer=customer,
        kind=np.where(is_bought, Kind.PURCHASE, Kind.VIEW),
        order=np.where(is_bought, customer, -1),
        time=np.linspace(NOW - 60 * DAY, NOW, len(customer)),
    )
    return Dataset(products, events, NOW)


def mixed_count(model, purpose):
    """Returns how many products' lists of four hold something for the other gender."""
    queries = [Query(purpose, NOW, context=np.array([product]), count=4) for product in range(SIZE)]
    lists = enumerate(model.rank(queries))
    return sum((scores.product % 2 != product % 2).any() for product, scores in lists)


def test_lists_keep_to_a_gender_where_customers_do():
    fitted = Model.fit(Auto(), clothes_shop(share_for_others=0.02))
    model = replace(fitted, scorer=reloaded(fitted.scorer))
    unaware = replace(fitted, scorer=replace(fitted.scorer, compatibility={}))
    for purpose in (Purpose.SIMILAR, Purpose.COMPLEMENTS):
        assert mixed_count(model, purpose) < mixed_count(unaware, purpose) / 3


@pytest.mark.parametrize("seed", range(10))
def test_attributes_that_customers_ignore_are_not_used(seed):
    assert fit_compatibility(clothes_shop(share_for_others=0.5, seed=seed)) == {}


def test_a_shop_with_no_attributes_has_nothing_to_learn():
    shop = clothes_shop(share_for_others=0)
    assert fit_compatibility(replace(shop, products=[Product(str(n)) for n in range(SIZE)])) == {}


@pytest.mark.parametrize(
    ("for_men", "for_women"),
    [
        ({"attributes": {"gender": "men"}}, {"attributes": {"gender": "women"}}),
        ({"attributes": {"Geschlecht": ["Herren"]}}, {"attributes": {"Geschlecht": ["Damen"]}}),
        ({"categories": ["Men's"]}, {"categories": ["Ladies"]}),
    ],
)
def test_the_sexes_are_kept_apart_before_anything_has_sold(for_men, for_women):
    titles = [product.title for product in clothes_shop(0).products]
    products = [Product(str(n), title, **(for_women if n % 2 else for_men)) for n, title in enumerate(titles)]
    model = Model.fit(Auto(), Dataset(products, Events.of(), NOW))
    assert mixed_count(model, Purpose.SIMILAR) == mixed_count(model, Purpose.COMPLEMENTS) == 0


def test_attributes_count_as_content():
    fabrics = ["wool", "silk", "silk", "wool", "silk", "linen"]
    products = [Product(str(n), "Scarf", attributes={"fabric": one}) for n, one in enumerate(fabrics)]
    model = Model.fit(Auto(), Dataset([*products, Product("mug", "Mug")], Events.of(), NOW))
    (similar,) = model.rank([Query(Purpose.SIMILAR, NOW, context=np.array([0]), count=1)])
    assert similar.product.tolist() == [3]
