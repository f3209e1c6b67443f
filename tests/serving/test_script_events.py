"""What the script tells the page, what a consent banner tells the script, and links that caches know."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from recommender.engine.terms import Route
from recommender.models import Click
from recommender.testing import recommending
from tests.helpers import COOKIE, events
from tests.waiting import eventually

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products")]

LISTEN = """for (const name of ["shown", "seen", "clicked"]) {
  document.addEventListener(`recommender:${name}`, (event) => window.hear(name, event.detail));
}"""


def set_consent(page, url, answer):
    page.context.add_cookies([{"name": "consent", "value": answer, "url": url}])


def cookie_names(page):
    return {cookie["name"] for cookie in page.context.cookies()}


@pytest.mark.parametrize("consent", ["yes", "no"])
def test_the_page_hears_of_each_list_in_ga4s_shape(live_server, new_page, products, consent):
    page, heard = new_page(viewport={"width": 900, "height": 400}), []
    set_consent(page, live_server.url, consent)
    page.expose_function("hear", lambda name, detail: heard.append((name, detail)))
    page.add_init_script(LISTEN)
    body = "<br>" * 100 + '{% recommendations "for-you" count=1 %}'
    with recommending("for-you", [products["tea-1"]]):
        page.goto(f"{live_server.url}/?{urlencode({'page': body})}")
        expect(page.locator("li a")).to_be_attached()

    def names_heard():
        page.evaluate("0")  # Playwright delivers calls only while it is being used
        return [name for name, _detail in heard]

    eventually(lambda: names_heard() == ["shown"])
    page.locator("li").scroll_into_view_if_needed()
    eventually(lambda: names_heard() == ["shown", "seen"])
    page.locator("li a").click()
    eventually(lambda: names_heard()[:3] == ["shown", "seen", "clicked"])

    item = {"item_id": "tea-1", "item_name": "Tea box", "item_brand": "Tea & Co", "price": 10, "index": 0}
    expected = {
        "item_list_id": "for-you",
        "item_list_name": "Recommended for you",
        "currency": "GBP",
        "items": [{**item, "item_category": "Shop", "item_category2": "Tea"}],
    }
    assert [detail for _name, detail in heard[:3]] == [expected] * 3


def test_a_banner_grants_and_withdraws_consent(live_server, new_page):
    page = new_page()
    set_consent(page, live_server.url, "no")
    page.goto(f"{live_server.url}/products/tea-1/", referer="https://www.google.com/")
    page.evaluate("djangoShopRecommender.grantConsent()")
    assert not events()  # `may_track` has the last word

    set_consent(page, live_server.url, "yes")
    for _ in range(2):
        page.evaluate("djangoShopRecommender.grantConsent()")
    assert [view.route for view in events("view")] == [Route.SEARCH]
    assert COOKIE in cookie_names(page)

    page.goto(live_server.url)
    expect(page.locator(".recommender--recently-viewed")).to_be_visible()
    page.evaluate("djangoShopRecommender.withdrawConsent()")
    assert COOKIE not in cookie_names(page)
    expect(page.locator(".recommender--recently-viewed")).to_have_count(0)
    expect(page.locator(".recommender--for-you")).to_be_visible()


@pytest.mark.parametrize("button", ["left", "middle"])
def test_a_link_asks_for_the_products_plain_address_and_still_counts(live_server, new_page, products, button):
    page, requested = new_page(), []
    page.context.on("request", lambda request: requested.append(request.url))
    with recommending("for-you", [products["tea-1"]]):
        page.goto(live_server.url)
        link = page.get_by_role("link", name="Tea box")
        expect(link).to_have_attribute("href", f"{live_server.url}/products/tea-1/")

    link.click(button=button)

    eventually(lambda: page.evaluate("1") and events("view") and Click.objects.exists())
    assert [view.route for view in events("view")] == [Route.WIDGET]
    assert Click.objects.get().product == str(products["tea-1"].pk)
    assert not [url for url in requested if "rec=" in url]
    eventually(lambda: "recommender_click" not in cookie_names(page))


def test_a_click_counts_even_if_the_next_page_never_reaches_django(live_server, new_page):
    page = new_page()
    page.goto(live_server.url)
    page.route("**/products/**", lambda route: route.fulfill(body="From a cache, with no script"))

    page.locator("li a").first.click()

    eventually(lambda: page.evaluate("1") and Click.objects.exists())
