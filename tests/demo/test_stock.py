"""Stock, as shoppers and the admin see it."""

import re

from playwright.sync_api import expect

from tests.demo.pages import add_to_cart, new_product, press, sign_in, stock


def with_sizes(demo, title):
    """Adds a product with 3 small and 4 large in stock, and returns the three keys."""
    parent = new_product(demo, title, stock=7)
    return parent, new_product(demo, f"{title} S", 3, parent), new_product(demo, f"{title} L", 4, parent)


def test_sold_out_goods_are_marked_wherever_the_shop_lists_them(demo, page):
    clock = new_product(demo, "Vanishing Clock")
    add_to_cart(page, clock)
    page.goto(f"/products/{clock}/")
    press(page, "Add to wish list")
    expect(page.locator("main")).not_to_contain_text("Sold out")

    demo.rows("update shop_demo_product set stock = 0 where id = ?", clock)
    for path in ("/search/?q=vanishing", "/wishes/", "/cart/", "/checkout/", f"/products/{clock}/"):
        page.goto(path)
        expect(page.locator(".grid, .lines, .product")).to_contain_text("Sold out")


def test_a_size_has_to_be_chosen_and_one_that_is_sold_out_says_so(demo, page):
    apron, _, large = with_sizes(demo, "Sized Apron")
    demo.rows("update shop_demo_product set stock = 0 where id = ?", large)
    page.goto(f"/products/{apron}/")
    expect(page.locator(".buy option")).to_have_text(["Sized Apron S", "Sized Apron L (sold out)"])

    token = page.locator(".buy [name=csrfmiddlewaretoken]").input_value()
    fields = {"csrfmiddlewaretoken": token, "product": apron, "quantity": 1}
    response = page.request.post("/cart/add/", form=fields)
    assert response.url == page.url
    assert "Choose which one" in response.text()


def test_the_admin_refuses_a_stock_for_a_product_with_sizes(demo, page):
    coat, _, _ = with_sizes(demo, "Counted Coat")
    sign_in(page, demo, "admin")
    for path in (f"{coat}/change/", "?q=counted+coat"):
        page.goto(f"/admin/shop_demo/product/{path}")
        page.locator("input[name$=stock]").first.fill("0")
        press(page, re.compile("^Save$"))
        expect(page.locator(".errorlist")).to_contain_text("sum of its variants' stock, now 7")
        expect(page.locator(".messagelist .success")).to_have_count(0)
    assert stock(demo, coat) == 7


def test_the_admin_adds_up_only_the_products_whose_sizes_changed(demo, page):
    shirt, small, large = with_sizes(demo, "Shrinking Shirt")
    vest, _, _ = with_sizes(demo, "Growing Vest")
    untouched, _, _ = with_sizes(demo, "Untouched Hat")
    demo.rows("update shop_demo_product set stock = 99 where id = ?", untouched)
    sign_in(page, demo, "admin")

    page.goto(f"/admin/shop_demo/product/{small}/change/")
    page.locator("#id_parent").evaluate("(select, pk) => select.add(new Option('', pk, true, true))", vest)
    press(page, re.compile("^Save$"))
    assert (stock(demo, shirt), stock(demo, vest)) == (4, 10)

    page.goto(f"/admin/shop_demo/product/{large}/delete/")
    press(page, "Yes, I’m sure")
    assert (stock(demo, shirt), stock(demo, untouched)) == (0, 99)


def test_an_unpublished_product_and_its_sizes_cannot_be_opened_or_bought(demo, page):
    cape, small, large = with_sizes(demo, "Withdrawn Cape")
    add_to_cart(page, cape)
    page.goto(f"/products/{cape}/")
    press(page, "Add to wish list")
    page.goto("/checkout/")
    token = page.locator("main [name=csrfmiddlewaretoken]").first.input_value()

    demo.rows("update shop_demo_product set is_published = 0 where id = ?", cape)

    press(page, "Place order")
    expect(page.locator("body")).to_contain_text("nothing was ordered")
    fields = {"csrfmiddlewaretoken": token, "product": large, "quantity": 1}
    page.request.post("/cart/add/", form=fields)
    page.request.post("/checkout/", form=fields)
    assert (stock(demo, small), stock(demo, large)) == (3, 4)
    for pk in (cape, small):
        assert page.request.get(f"/products/{pk}/").status == 404
    for path in ("/cart/", "/wishes/"):
        assert "Withdrawn Cape" not in page.request.get(path).text()


def test_an_unpublished_size_is_not_offered(demo, page):
    smock, _, large = with_sizes(demo, "Trimmed Smock")
    demo.rows("update shop_demo_product set is_published = 0 where id = ?", large)
    page.goto(f"/products/{smock}/")
    expect(page.locator(".buy option")).to_have_text(["Trimmed Smock S"])
