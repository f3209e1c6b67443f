import pytest
from django.template import Context, Template

from recommender.models import Rule
from recommender.serving import recommend
from recommender.tracking import track
from tests.shop.models import Product

EMAIL = (
    '{% load recommender %}{% recommendations "discover" customer="ann" base_url="https://shop.example" %}'
)


def names_the_viewed_product():
    """In a list, and in an e-mail."""
    reasons = [one.reason for one in recommend("discover", customer="ann")]
    assert len(reasons) == 10
    return "Bike box" in " ".join(reasons), "Bike box" in Template(EMAIL).render(Context())


@pytest.fixture(autouse=True)
def _viewed(trained, products):
    track(None, "view", products["bike-1"], customer="ann")
    Product.objects.filter(sku="bike-1").update(brand="Discreet", category="Shop > Private")
    assert names_the_viewed_product() == (True, True)


def test_a_reason_names_no_product_that_is_hidden():
    Product.objects.filter(sku="bike-1").update(in_stock=False)

    assert names_the_viewed_product() == (False, False)


@pytest.mark.parametrize("target", ["product", "brand", "category"])
def test_a_reason_names_no_product_that_a_rule_blocks(products, target):
    values = {"product": products["bike-1"].pk, "brand": "discreet", "category": "private"}
    Rule.objects.create(action="block", **{target: values[target]})

    assert names_the_viewed_product() == (False, False)
