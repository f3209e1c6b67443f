"""Checkout places the cart that it showed, once."""

from concurrent.futures import ThreadPoolExecutor

import requests
from playwright.sync_api import expect

from tests.demo.pages import (
    add_to_cart,
    another_tab,
    check_out,
    new_product,
    press,
    sign_in,
    since_now,
    stock,
)


def test_a_cart_or_a_price_that_has_changed_is_shown_again_before_it_is_ordered(demo, page):
    jug, tray = new_product(demo, "Shown Jug"), new_product(demo, "Unshown Tray")
    lines = since_now(demo, "shop_demo_orderline", "product_id, price")
    add_to_cart(page, jug)
    page.goto("/checkout/")

    add_to_cart(another_tab(page, "/cart/"), tray)
    press(page, "Place order")
    expect(page.get_by_role("status")).to_contain_text("nothing was ordered")
    expect(page.locator(".totals")).to_contain_text("£20.00")

    demo.rows("update shop_demo_product set price = 15 where id = ?", jug)
    press(page, "Place order")
    expect(page.locator(".totals")).to_contain_text("£25.00")
    assert lines() == []

    press(page, "Place order")
    assert lines() == [(jug, 15), (tray, 10)]


def test_an_old_checkout_tab_does_not_order_the_next_cart_even_if_it_is_alike(demo, page):
    cup = new_product(demo, "Reordered Cup")
    add_to_cart(page, cup)
    old_tab = another_tab(page, "/checkout/")
    check_out(page)
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Your cart is empty")
    add_to_cart(page, cup)

    press(old_tab, "Place order")
    expect(old_tab.get_by_role("status")).to_contain_text("placed already")
    assert stock(demo, cup) == 9

    check_out(page)
    assert stock(demo, cup) == 8


def test_posts_that_arrive_together_place_one_order(demo, page):
    pan = new_product(demo, "Last Pan", stock=1)
    orders = since_now(demo, "shop_demo_order", "id")
    add_to_cart(page, pan)
    page.goto("/checkout/")
    fields = page.locator("form.panel").evaluate("form => Object.fromEntries(new FormData(form))")
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}

    def post(_):
        response = requests.post(page_url, fields, cookies=cookies, allow_redirects=False, timeout=60)
        return response.headers["Location"]

    page_url = page.url
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(post, range(6))) == {"/orders/"}
    assert len(orders()) == 1
    page.goto("/orders/")
    expect(page.locator(".order")).to_have_count(1)


def test_the_second_click_of_a_double_click_sends_nothing(demo, page):
    page.goto(f"/products/{new_product(demo, 'Double Clicked Spoon')}/")
    count_submits = """form => {
        window.submits = 0;
        form.addEventListener("submit", (event) => { window.submits += 1; event.preventDefault(); });
    }"""
    page.locator(".buy").evaluate(count_submits)
    page.locator(".buy button").dblclick()
    assert page.evaluate("window.submits") == 1


def test_a_checkout_tab_still_works_after_signing_in_from_another(demo, page):
    add_to_cart(page, new_product(demo, "Patient Plate"))
    page.goto("/checkout/")
    sign_in(another_tab(page, "/cart/"), demo, "gardener")
    press(page, "Place order")
    expect(page.locator(".order").first).to_contain_text("Patient Plate")


def test_a_post_with_no_cookies_gets_a_page_of_the_shop(page):
    response = page.request.post("/checkout/")
    assert response.status == 403
    assert "Nothing was changed or ordered" in response.text()
