import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from recommender.models import Click
from tests.helpers import COOKIE, events, impressions
from tests.waiting import eventually, go_back

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products")]

VIEWED = ".recommender--recently-viewed a"


def visit(page, url):
    with page.expect_response("**/recommender/widgets/"):
        page.goto(url)


@pytest.fixture
def proxy(live_server):
    """A shared cache in front of the shop. It keeps whatever may be kept, headers and all."""
    kept = {}

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = kept.get(self.path) or self.forward()
            control = headers.get("Cache-Control", "")
            if self.command == "GET" and "max-age=60" in control and "private" not in control:
                kept[self.path] = status, headers, body
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET  # noqa: N815

        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            if "favicon" in self.path:
                return 404, {}, b""
            del self.headers["If-Modified-Since"]  # urlopen takes a 304 for an error
            with urlopen(Request(live_server.url + self.path, body, dict(self.headers))) as response:
                return response.status, response.headers, response.read()

    server = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://localhost:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("behind_proxy", [False, True])
def test_two_browsers_on_cached_pages_each_get_their_own_id_list_and_views(
    request, live_server, new_page, products, behind_proxy
):
    shop = request.getfixturevalue("proxy") if behind_proxy else live_server.url
    browsers = {"tea-1": new_page(), "bike-1": new_page()}
    for sku, page in browsers.items():
        visit(page, f"{shop}/products/paint-1/?cached")
        visit(page, f"{shop}/products/{sku}/?cached")

    for sku, page in browsers.items():
        page.goto(f"{shop}/cached/")
        expect(page.locator(VIEWED)).to_contain_text([products[sku].title, "Paint box"])
        expect(page.locator(VIEWED)).to_have_count(2)
    ids = {
        one["value"] for page in browsers.values() for one in page.context.cookies() if one["name"] == COOKIE
    }
    assert len(ids) == 2
    assert len(events("view")) == 4


def test_a_click_is_recorded_once_and_leaves_a_clean_address(live_server, new_page):
    page = new_page()
    page.goto(live_server.url)

    with page.expect_response(lambda response: "/products/" in (response.request.post_data or "")):
        page.locator(".recommender--for-you a").nth(1).click()

    assert "rec=" not in page.url
    assert Click.objects.get().position == 1
    assert len(events("view")) == 1


def test_reading_time_and_which_lists_came_on_screen(live_server, new_page):
    page = new_page(viewport={"width": 900, "height": 400})
    body = '{% recommendations "trending" %}' + "<br>" * 100 + '{% recommendations "for-you" %}'
    visit(page, f"{live_server.url}/products/tea-1/?{urlencode({'page': body})}")

    eventually(lambda: [one.placement for one in impressions(seen=True)] == ["trending"])
    page.locator(".recommender--for-you").scroll_into_view_if_needed()
    eventually(lambda: len(impressions(seen=True)) == 2)
    so_far = events("view")[0].seconds
    page.wait_for_timeout(300)
    page.goto(live_server.url)

    eventually(lambda: events("view")[0].seconds > so_far >= 1)


def test_widgets_in_a_fragment_that_is_swapped_in(live_server, new_page):
    """The way htmx does it: markup is fetched and put into the page, with no load event."""
    page = new_page()
    visit(page, f"{live_server.url}/products/tea-1/")
    fragment = urlencode({"page": '{% recommendations "trending" count=5 %}'})

    page.evaluate(
        "async url => document.body.insertAdjacentHTML('beforeend', await (await fetch(url)).text())",
        f"/?{fragment}",
    )

    expect(page.locator(".recommender--trending a")).to_have_count(5)
    titles = page.locator(".recommender__name").all_inner_texts()
    assert len(set(titles)) == len(titles) == 9
    assert len(events("view")) == 1


@pytest.mark.parametrize("back_forward_cache", [True])
@pytest.mark.parametrize("option", ["", "inline=True"])
def test_back_after_signing_out_shows_none_of_the_customers_lists(live_server, new_page, option):
    page = new_page()
    page.add_init_script(
        "addEventListener('pageshow', (e) => e.persisted && document.body.append('Restored'))"
    )
    home = f"{live_server.url}/?" + urlencode({"page": f'{{% recommendations "recently-viewed" {option} %}}'})
    page.goto(f"{live_server.url}/login/ann/")
    visit(page, f"{live_server.url}/products/tea-1/")
    visit(page, home)
    expect(page.locator(VIEWED)).to_have_count(1)
    page.goto(f"{live_server.url}/logout/")

    text = go_back(page)

    assert "Tea box" not in text
    assert ("Restored" in text) == (not option)  # a page with an inline list must not be kept at all


@pytest.mark.parametrize("back_forward_cache", [True])
def test_a_page_that_back_restores_is_filled_again(live_server, new_page):
    page = new_page()
    visit(page, f"{live_server.url}/")
    visit(page, f"{live_server.url}/products/tea-1/")
    assert not impressions(placement="recently-viewed")

    go_back(page)

    eventually(lambda: impressions(placement="recently-viewed"), 30)
