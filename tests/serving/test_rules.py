from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.models import Placement, Rule
from recommender.serving import recommend
from tests.helpers import skus
from tests.shop.catalog import ShopCatalog
from tests.shop.models import Product


@pytest.fixture(autouse=True)
def _quickly_trained(history, train):
    Placement.objects.filter(algorithm="auto").update(algorithm="item-cf")
    train()


def tea_lovers_list(placement="for-you", **options):
    return skus(recommend(placement, customer="c0", **options))


def test_a_pin_comes_first_only_while_it_is_available(products):
    Rule.objects.create(action="pin", product=products["bike-9"].pk)

    first = recommend("for-you", customer="c0")[0]
    assert (first.product.sku, first.reason) == ("bike-9", "Picked by us")
    assert "bike-9" not in tea_lovers_list("buy-again")

    Product.objects.filter(sku="bike-9").update(in_stock=False)
    assert "bike-9" not in tea_lovers_list()


@pytest.mark.parametrize("target", [{"brand": "bike & co"}, {"category": "BIKE"}])
def test_a_pinned_group_gets_one_slot(target):
    Rule.objects.create(action="pin", **target)

    assert [sku.partition("-")[0] for sku in tea_lovers_list(count=3)] == ["bike", "tea", "tea"]


def test_a_block_beats_a_pin_and_the_list_stays_full(products):
    Rule.objects.create(action="pin", product=products["tea-1"].pk)
    Rule.objects.create(action="block", category="Tea")

    found = tea_lovers_list()

    assert len(found) == 10
    assert not any(sku.startswith("tea") for sku in found)


def test_boost_and_bury(products):
    before = tea_lovers_list(count=6)
    Rule.objects.create(action="boost", product=products[before[5]].pk)
    Rule.objects.create(action="bury", product=products[before[0]].pk)

    after = tea_lovers_list(count=6)

    assert after[0] == before[5]
    assert before[0] not in after


def test_a_buried_product_gives_way_to_the_fallback():
    Rule.objects.create(action="bury", category="Tea")

    assert not any(sku.startswith("tea") for sku in tea_lovers_list())
    assert len(tea_lovers_list(count=40)) == 40


def test_price_limits():
    Rule.objects.create(action="price", min_price=15, max_price=25)

    assert {one.product.price for one in recommend("for-you", customer="c0")} == {15, 20, 25}


def test_a_cap_on_each_category():
    Rule.objects.create(action="cap", limit=2)

    assert set(Counter(sku.partition("-")[0] for sku in tea_lovers_list()).values()) == {2}


def test_a_rule_holds_only_in_its_placement_and_its_time(products):
    now, day = timezone.now(), timedelta(days=1)
    for sku, limits in {
        "bike-6": {"starts": now + day},
        "bike-7": {"ends": now - day},
        "bike-8": {"placement": Placement.objects.get(slug="cart")},
        "bike-9": {"starts": now - day, "ends": now + day},
    }.items():
        Rule.objects.create(action="pin", product=products[sku].pk, **limits)

    assert [sku for sku in tea_lovers_list(count=5) if sku.startswith("bike")] == ["bike-9"]


def test_companions_from_the_admin_and_from_the_catalogue(products, monkeypatch):
    tea = products["tea-1"]
    Rule.objects.create(action="companion", product=products["bike-9"].pk, beside=tea.pk)
    picks = {str(tea.pk): [products["paint-9"].pk]}
    monkeypatch.setattr(ShopCatalog, "companions", lambda self, keys: picks.get(keys[0], []))

    assert tea_lovers_list("bought-together", products=[tea])[:2] == ["bike-9", "paint-9"]
    assert "bike-9" not in tea_lovers_list("bought-together", products=[products["tea-2"]], count=5)


def test_a_pinned_brand_leads_although_most_of_its_products_are_sold_out(train):
    sold_out = [
        Product(pk=n, sku=f"old-{n}", slug=f"old-{n}", brand="Acme", in_stock=False) for n in range(1, 61)
    ]
    Product.objects.bulk_create(sold_out)
    Product.objects.create(pk=9_000_000, sku="new", slug="new", title="Anvil", brand="Acme")
    train()

    Rule.objects.create(action="pin", brand="Acme")

    assert tea_lovers_list(count=4)[0] == "new"
