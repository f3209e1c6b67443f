import pytest
from django.db import connection
from django.template import RequestContext, Template
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from recommender.catalog import CartForm
from recommender.models import Click
from recommender.testing import recommending
from tests.helpers import events

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_card_offers_the_sizes_in_stock_and_posts_the_shops_own_fields(
    live_server, new_page, garments, change_catalog, settings, tmp_path
):
    (tmp_path / "fashion").mkdir()
    (tmp_path / "fashion/garment.html").write_text(
        '{% load recommender %}{% recommendations "similar" product=garment count=1 add_to_cart=True %}'
    )
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]
    change_catalog(
        available_variants=lambda self, variants, request: variants.filter(stock__gt=0),
        cart_form=lambda self, variant, request: CartForm("/cart/", {"sku": variant.sku}, label=variant.size),
    )
    garments["Tie"].variants.filter(size="S").update(stock=0)
    page = new_page()
    with recommending("similar", [garments["Tie"]]):
        page.goto(f"{live_server.url}/garments/1/")
        expect(page.locator("option")).to_have_text(["Choose an option", "M"])

    page.get_by_role("combobox").select_option(label="M")
    page.get_by_role("button", name="Add to cart").click()

    expect(page.locator("h1")).to_have_text("Cart")
    assert events("cart")[0].product == Click.objects.get().product == str(garments["Tie"].pk)


def test_cart_forms_cost_two_queries_however_many_variants_there_are(rf, garments, change_catalog):
    change_catalog(cart_url="/cart/")

    def queries_for(options):
        page = Template(f'{{% load recommender %}}{{% recommendations "for-you" inline=True {options} %}}')
        with CaptureQueriesContext(connection) as queries:
            html = page.render(RequestContext(rf.get("/")))
        assert "Shirt" in html
        return sum("fashion_shop_" in query["sql"] for query in queries)

    with recommending("for-you", garments.values()):
        assert queries_for("count=8 add_to_cart=True") == queries_for("count=8") + 2
