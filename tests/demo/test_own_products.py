"""The demo's widgets leave out what the page itself lists."""

from playwright.sync_api import expect

from tests.demo.pages import product


def paths(page, selector):
    return set(page.locator(selector).evaluate_all("links => links.map(link => link.pathname)"))


def test_no_widget_repeats_the_home_page_a_search_or_a_department(demo, page):
    page.goto(f"/products/{product(demo, 'Ridge Tent')}/")  # so that "Recently viewed" is never empty
    for address, own in (("/", ".window a"), ("/search/?q=tea", ".grid a"), ("/products/", ".grid a")):
        # A product that was just viewed is one that the widgets are keen to show.
        page.goto(address)
        page.goto(min(paths(page, own)))
        with page.expect_response("**/recommender/widgets/"):
            page.goto(address)
        page.locator(".recommender").first.wait_for()

        assert paths(page, own).isdisjoint(paths(page, ".recommender a")), address


def test_other_colours_of_a_product_are_not_said_to_go_well_with_it(demo, page):
    page.goto(f"/products/{product(demo, 'Ridge Tent')}/")

    expect(page.locator(".recommender--similar")).to_contain_text("Ridge Tent")
    complements = page.locator(".recommender--bought-together")
    expect(complements).to_be_visible()
    expect(complements).not_to_contain_text("Similar to")
