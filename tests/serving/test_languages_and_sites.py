"""Jinja2, several languages and several sites."""

import pytest
from django.template.backends.jinja2 import Jinja2
from django.utils import translation

from recommender.catalog import Item
from recommender.serving import recommend
from recommender.testing import recommending, widgets_on
from tests.helpers import load_widgets, shown, skus
from tests.shop.catalog import ShopCatalog

pytestmark = pytest.mark.usefixtures("products")


def test_jinja2(rf, products):
    options = {"extensions": ["recommender.jinja2.RecommenderExtension"]}
    engine = Jinja2({"NAME": "jinja2", "DIRS": [], "APP_DIRS": False, "OPTIONS": options})
    source = '{{ recommendations("similar", product=product, count=3, inline=True) }}'
    source += '{{ recommendations("cart", product=missing) }}{{ recommender_script() }}'

    html = engine.from_string(source).render({"product": products["paint-9"]}, rf.get("/"))

    assert shown(html) == ["paint-8", "paint-7", "paint-6"]
    assert html.count("<div data-recommender-widget=") == 1
    assert html.count("recommender/widget.js") == 3


def test_a_widget_speaks_its_pages_language(client, trained, products, monkeypatch):
    def describe(self, product):
        return Item(title=f"{product.title} ({translation.get_language()})", url=product.get_absolute_url())

    monkeypatch.setattr(ShopCatalog, "describe", describe)
    client.get("/products/tea-1/")

    html = load_widgets(client, "/de/")[0]

    assert "Für Sie empfohlen" in html
    assert "Tea box (de)" in html
    assert "(en" not in html


def test_each_site_shows_its_own_products(client, trained, monkeypatch):
    ranges = {"localhost": "tea", "testserver": "bike"}

    def available(self, products, request):
        return products.filter(sku__startswith=ranges[request.get_host()])

    monkeypatch.setattr(ShopCatalog, "available", available)

    for host, name in ranges.items():
        found = shown(load_widgets(client, headers={"Host": host})[0])
        assert [sku.partition("-")[0] for sku in found] == [name] * 4


def test_a_shops_test_can_fix_a_list(client, products):
    with recommending("for-you", [products["tea-3"], products["bike-2"]]):
        assert skus(recommend("for-you", count=2)) == ["tea-3", "bike-2"]
        assert shown(widgets_on(client, client.get("/"))["for-you"])[:2] == ["tea-3", "bike-2"]

    assert "tea-3" not in skus(recommend("for-you"))
