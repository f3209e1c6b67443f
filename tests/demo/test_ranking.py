"""Two shoppers in Chromium page through a department of the running demo."""

from playwright.sync_api import expect

from tests.demo.pages import check_out, follow, sign_in

DEPARTMENT = "/products/?category=Kitchen"


def page_through(page):
    """Returns the department's product addresses in order. It opens a product from each page on the way."""
    page.goto(DEPARTMENT)
    seen = []
    while True:
        links = page.locator(".grid a")
        seen += links.evaluate_all("links => links.map(link => link.pathname)")
        listing = page.url
        follow(links.last)
        page.goto(listing)
        following = page.locator("a[rel=next]")
        if not following.count():
            return seen
        follow(following)


def test_two_shoppers_get_their_own_orders_and_a_purchase_reaches_the_overview(demo, page, new_page):
    guest = new_page(base_url=demo.url)
    guest.goto("/search/?q=teapot")
    follow(guest.locator(".grid a").first)
    sign_in(page, demo, "coffee-lover")

    for_guest, for_customer = page_through(guest), page_through(page)

    total = int(page.locator("h1 small").inner_text().split()[0])
    assert len(set(for_guest)) == len(for_guest) == total > 20
    assert sorted(for_customer) == sorted(for_guest)
    assert for_customer[:5] != for_guest[:5]

    page.goto(DEPARTMENT)
    price = page.locator(".grid p").first.inner_text().split()[0]
    follow(page.locator(".grid a").first)
    follow(page.locator(".buy").get_by_role("button", name="Add to cart"))
    check_out(page)
    expect(page.get_by_role("status")).to_contain_text("is placed")

    owner = new_page(base_url=demo.url)
    sign_in(owner, demo, "admin")
    follow(owner.get_by_role("link", name="Open the admin"))
    row = owner.get_by_role("row").filter(has_text="Category and search pages")
    _impressions, _seen, clicks, _rate, carts, orders, revenue = row.locator("td").all_inner_texts()[-7:]
    assert int(clicks) >= 3
    assert (carts, orders, revenue.strip()) == ("1", "1", price)
