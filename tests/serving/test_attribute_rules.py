"""Rules on attributes and on further categories."""

from collections import Counter

import pytest

from recommender.models import Placement, Rule
from recommender.serving import rank, recommend
from tests.helpers import skus
from tests.shop.models import Product


@pytest.fixture(autouse=True)
def _quickly_trained(with_attributes, history, train):
    Placement.objects.filter(algorithm="auto").update(algorithm="item-cf")
    train()


def numbers(placement="trending", count=40, **options):
    return [int(sku[-1]) for sku in skus(recommend(placement, count=count, **options))]


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ({"action": "block", "category": "sale"}, range(9)),
        ({"action": "block", "attribute": "gender", "value": "MEN"}, range(0, 10, 2)),
        ({"action": "block", "attribute": "margin", "comparison": "lte", "value": "0.6"}, [7, 8, 9]),
        ({"action": "only", "attribute": "size", "value": "0, 10"}, [0, 9]),
    ],
)
def test_block_and_only(rule, left):
    Rule.objects.create(**rule)
    assert sorted(numbers()) == sorted([*left] * 4)


@pytest.mark.parametrize("action", ["boost", "pin"])
def test_a_value_is_promoted(action):
    assert 9 not in numbers(count=10)
    Rule.objects.create(action=action, attribute="size", value="10")
    assert 9 in numbers(count=10)


def test_a_cap_on_each_value_or_on_one():
    rule = Rule.objects.create(action="cap", attribute="gender", limit=3)
    assert Counter(number % 2 for number in numbers()) == {0: 3, 1: 3}
    rule.value = "men"
    rule.save()
    assert Counter(number % 2 for number in numbers()) == {0: 20, 1: 3}


def test_a_number_is_favoured_the_more_the_greater_the_strength():
    totals = [sum(numbers(count=8))]
    rule = Rule(action="favour", attribute="margin")
    for strength in (50, 100):
        rule.strength = strength
        rule.save()
        totals.append(sum(numbers(count=8)))
    assert totals[0] < totals[1] < totals[2]


def test_same_and_dearer_hold_beside_a_product_even_one_that_is_sold_out(products):
    Rule.objects.create(action="same", attribute="gender")
    Rule.objects.create(action="dearer")
    Product.objects.filter(sku="tea-5").update(in_stock=False)

    assert sorted(numbers("similar", product=products["tea-5"])) == [7] * 4 + [9] * 4
    assert set(numbers("cart", products=[products["tea-1"], products["tea-6"]])) == {7, 8, 9}
    assert len(numbers("trending")) == 39


def test_same_is_idle_beside_a_product_that_lacks_the_attribute(products, sizes_sold_out):
    Rule.objects.create(action="same", attribute="size")
    sizes_sold_out.add("tea-5")
    assert len(numbers("similar", product=products["tea-5"])) == 39


def test_a_listing_follows_them_and_keeps_all_its_products():
    def listed():
        return [int(product.sku[-1]) for product in rank(Product.objects.order_by("pk"))]

    before = listed()
    Rule.objects.create(action="favour", attribute="margin", strength=100)
    assert sum(listed()[:8]) > sum(before[:8])
    Rule.objects.create(action="only", attribute="gender", value="men")
    Rule.objects.create(action="block", attribute="size", value="10")
    assert set(listed()[:16]) == {1, 3, 5, 7}
    assert sorted(listed()) == sorted(before)
