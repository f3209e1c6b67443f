import numpy as np
import pytest

from recommender.engine.algorithms.buy_again import BuyAgain
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.filters import InCategory, ProductFilter
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Purpose
from recommender.engine.testing import NOW

COFFEE, KETTLE, RAKE = range(3)
PRODUCTS = [
    Product("coffee", categories=["Kitchen"]),
    Product("kettle", categories=["Kitchen"]),
    Product("rake"),
]


def shop(*purchases, now=NOW):
    """Each purchase is a customer, a product and the days since."""
    customer, product, days = np.array(sorted(purchases, key=lambda row: -row[2])).T
    return Dataset(PRODUCTS, Events.of(customer=customer, product=product, time=NOW - days * DAY), now)


def trending(model, category=""):
    wanted = ProductFilter((InCategory.of(category),) if category else ())
    return model.rank([model.query(Purpose.TRENDING, NOW, product_filter=wanted)])[0]


@pytest.mark.parametrize("now", [NOW, NOW + 9000 * DAY])
def test_a_sale_counts_half_after_a_half_life_and_a_customer_once(now):
    data = shop((0, COFFEE, 7), (1, COFFEE, 14), *[(2, RAKE, 0)] * 50, now=now)
    model = Model.fit(Trending(half_life_days=7), data)
    assert trending(model).product.tolist() == [RAKE, COFFEE]
    assert trending(model).score == pytest.approx([1, 0.75])
    assert trending(model, "Kitchen").product.tolist() == [COFFEE]
    assert not len(trending(model, "Toys"))


def test_refreshed_trends_are_those_of_a_new_fit():
    old, new = [(0, COFFEE, 9), (1, RAKE, 8)], [(2, KETTLE, 1), (3, COFFEE, 0)]
    algorithm = Trending(half_life_days=3)
    refreshed = Model.fit(algorithm, shop(*old)).refreshed(shop(*new))
    assert trending(refreshed).score == pytest.approx(trending(Model.fit(algorithm, shop(*old, *new))).score)


@pytest.mark.parametrize(
    ("bought", "due"),
    [
        ([(COFFEE, 30), (KETTLE, 30)], [COFFEE]),
        ([(COFFEE, 2)], []),
        ([(KETTLE, 80), (KETTLE, 40)], [KETTLE]),
    ],
)
def test_only_what_runs_out_is_due_again(bought, due):
    rows = [(COFFEE, 90), (COFFEE, 60), (COFFEE, 30), (KETTLE, 90)]
    model = Model.fit(BuyAgain(), shop(*[(customer, *row) for customer in range(20) for row in rows]))
    product, days = np.array(bought).T
    history = History.of(product=product, time=NOW - days * DAY)
    assert model.rank([Query(Purpose.BUY_AGAIN, NOW, history)])[0].product.tolist() == due
