import pytest
from django.core.management import call_command
from oscar.core.loading import get_class
from playwright.sync_api import expect

from recommender.testing import recommending

pytestmark = pytest.mark.django_db(transaction=True)


def test_on_a_phone_the_widget_is_one_row_below_the_products(live_server, new_page, shelf, monkeypatch):
    call_command("rebuild_index", interactive=False, verbosity=0)
    monkeypatch.setattr(get_class("search.views.base", "BaseSearchView"), "paginate_by", 2)
    page = new_page(viewport={"width": 375, "height": 700})
    page.goto(f"{live_server.url}/catalogue/")
    widget = page.locator(".recommender--for-you")
    expect(widget.locator(".product_pod")).to_have_count(4)

    assert widget.bounding_box()["height"] < 700
    assert widget.bounding_box()["y"] > page.locator("ol .product_pod").last.bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_baskets_widget_is_in_its_panel_and_outlasts_a_change(live_server, new_page, shelf):
    page = new_page()
    page.goto(live_server.url + shelf["Mug"].get_absolute_url())
    page.locator("#add_to_basket_form button").click()
    cards = page.locator(".page_inner .recommender .product_pod")
    with recommending("cart", [shelf["Spoon"], shelf["Tray"]]):
        page.goto(f"{live_server.url}/basket/")
        expect(cards.first).to_be_visible()

    page.fill("#id_form-0-quantity", "2")
    page.get_by_role("button", name="Update").click()

    expect(page.locator("#basket_totals")).to_contain_text("£24.00")
    expect(cards.first).to_be_visible()


def test_a_bundle_goes_into_the_basket_with_its_size(live_server, new_page, shelf, settings, tmp_path):
    (tmp_path / "oscar/catalogue").mkdir(parents=True)
    (tmp_path / "oscar/catalogue/detail.html").write_text(
        '{% extends "oscar/catalogue/detail.html" %}{% load recommender %}{% block recommendations %}'
        '{% recommendations "bought-together" product=product count=1 layout="bundle" %}{% endblock %}'
    )
    templates = settings.TEMPLATES[0]
    settings.TEMPLATES = [{**templates, "DIRS": [tmp_path, *templates["DIRS"]]}]
    shelf["Shirt S"].stockrecords.update(num_in_stock=0)
    page = new_page()
    with recommending("bought-together", [shelf["Shirt"]]):
        page.goto(live_server.url + shelf["Mug"].get_absolute_url())
        expect(page.locator(".recommender option")).to_have_text(["Choose an option", "Shirt M"])

    page.locator(".recommender select").select_option(index=1)
    expect(page.locator(".recommender strong")).to_have_text("£32.00")
    with page.expect_navigation():
        page.get_by_role("button", name="Add selected to cart").click()

    page.goto(f"{live_server.url}/basket/")
    expect(page.locator("#basket_formset h3")).to_contain_text(["Mug", "Shirt M"])
