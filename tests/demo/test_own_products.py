"""The demo's widgets leave out what the page itself lists."""


def paths(page, selector):
    return set(page.locator(selector).evaluate_all("links => links.map(link => link.pathname)"))


def test_no_widget_repeats_the_home_page_a_search_or_a_department(page):
    for address, own in (("/", ".window a"), ("/search/?q=tea", ".grid a"), ("/products/", ".grid a")):
        # A product that was just viewed is one that the widgets are keen to show.
        page.goto(address)
        page.goto(min(paths(page, own)))
        with page.expect_response("**/recommender/widgets/"):
            page.goto(address)
        page.locator(".recommender").first.wait_for()

        assert paths(page, own).isdisjoint(paths(page, ".recommender a")), address
