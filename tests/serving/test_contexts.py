"""Carts, categories and products as other shops have them."""

import pytest
from django.template import Context, Template

from recommender.serving import recommend
from recommender.training.stored_products import copy_catalog
from tests.helpers import load_widgets, shown, skus
from tests.shop.catalog import ShopCatalog
from tests.shop.models import Product


@pytest.mark.parametrize(
    "cart",
    [
        lambda variant: variant,
        lambda variant: variant.pk,
        lambda variant: str(variant.pk),
        lambda variant: {str(variant.pk): 2},
        lambda variant: iter([None, variant]),
        lambda variant: Product.objects.filter(pk=variant.pk).values_list("pk", flat=True),
        lambda variant: variant.parent.product_set,
    ],
)
def test_a_cart_in_any_form_keeps_its_variants_parent_out(products, cart):
    variant = Product.objects.create(sku="xl", slug="xl", title="XL", parent=products["paint-9"])
    tag = Template('{% load recommender %}{% recommendations "similar" products=cart count=1 inline=True %}')

    assert skus(recommend("similar", products=cart(variant), count=1)) == ["paint-8"]
    assert shown(tag.render(Context({"cart": cart(variant)}))) == ["paint-8"]


def test_a_product_that_cannot_be_described_costs_only_its_card(client, products, forgiving):
    Product.objects.filter(sku="paint-8").update(slug="")

    assert shown(load_widgets(client)[0]) == ["paint-9", "paint-7", "paint-6"]


def test_a_small_category_does_not_have_the_catalogue_searched(products, monkeypatch):
    Product.objects.bulk_create(Product(sku=n, slug=n, title="Nail", category="Nails") for n in range(500))
    copy_catalog()
    described, describe = [], ShopCatalog.describe
    monkeypatch.setattr(
        ShopCatalog, "describe", lambda self, one: described.append(one) or describe(self, one)
    )

    assert len(recommend("trending", category="Tea", count=12)) == 10
    assert len(described) <= 50
