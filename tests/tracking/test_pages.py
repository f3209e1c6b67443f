import pytest
from asgiref.sync import async_to_sync

from recommender.engine.terms import Route
from recommender.models import Click, Preferences
from tests.helpers import COOKIE, events, impressions, links, load_widgets, shown, the_impression
from tests.shop.models import CodeProduct, Product, UUIDProduct

pytestmark = pytest.mark.usefixtures("products")

PAGE = "/products/tea-1/"


def test_a_view_is_recorded_under_a_private_cookie(client, products):
    response = client.get(PAGE)

    (view,) = events("view")
    assert view.product == str(products["tea-1"].pk)
    assert view.person in response.cookies[COOKIE].value
    assert response.cookies[COOKIE]["httponly"]
    assert "private" in response["Cache-Control"]


def test_a_view_is_recorded_under_asgi(async_client):
    async_to_sync(async_client.get)(PAGE)
    async_to_sync(async_client.get)("/wish/tea-2/")

    view, wish = events()
    assert (view.get_kind_display(), wish.get_kind_display()) == ("view", "wishlist")
    assert view.person == wish.person


@pytest.mark.parametrize(
    ("referrer", "route"),
    [
        ("", Route.DIRECT),
        ("https://blog.example/tea", Route.DIRECT),
        ("http://[broken", Route.DIRECT),
        ("https://www.google.co.uk/", Route.SEARCH),
        ("http://testserver/find/?q=tea", Route.SEARCH),
        ("http://testserver/teas/?page=2", Route.BROWSING),
    ],
)
def test_how_a_product_was_reached(client, referrer, route):
    client.get(PAGE, headers={"Referer": referrer})

    assert events("view")[0].route == route


def test_a_variant_counts_for_its_parent(client, products):
    Product.objects.create(sku="tea-1-xl", slug="tea-1-xl", title="XL", parent=products["tea-1"])

    client.get("/products/tea-1-xl/")

    assert events("view")[0].product == str(products["tea-1"].pk)


@pytest.mark.parametrize(("catalog", "model"), [("UUIDCatalog", UUIDProduct), ("CodeCatalog", CodeProduct)])
def test_keys_of_any_type(client, settings, train, catalog, model):
    settings.RECOMMENDER_CATALOG = f"tests.shop.catalog.{catalog}"
    keys = [{"code": code} if model is CodeProduct else {} for code in ("007", "Öl 1e5", "x")]
    first, *others = (model.objects.create(title=f"Thing {n}", **key) for n, key in enumerate(keys))
    client.get(first.get_absolute_url())
    train()

    for_you, viewed = load_widgets(client)

    assert [link.partition("?")[0] for link in links(viewed)] == [first.get_absolute_url()]
    assert {link.partition("?")[0] for link in links(for_you)} == {one.get_absolute_url() for one in others}


@pytest.mark.parametrize(
    "headers",
    [
        {"User-Agent": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"},
        {"Sec-Purpose": "prefetch;prerender"},
        {"Purpose": "prefetch"},
        {"X-Sec-Purpose": "prefetch"},
        {"HX-Preloaded": "true"},
        {"Next-Router-Prefetch": "1"},
        {"User-Agent": ""},
        {"User-Agent": " "},
        {"Sec-GPC": "1"},
        {"Cookie": "consent=no"},
    ],
)
def test_some_requests_record_nothing_and_still_get_a_list(client, headers):
    for_you, _ = load_widgets(client, PAGE, headers=headers)
    client.post("/act/cart/tea-1/", headers=headers)

    assert len(shown(for_you)) == 4
    assert "rec=" not in for_you
    assert not events()
    assert not impressions()
    assert COOKIE not in client.cookies


def test_a_request_to_a_real_server_needs_a_user_agent(client, settings):
    settings.ALLOWED_HOSTS = ["shop.example"]

    client.get(PAGE, SERVER_NAME="shop.example")

    assert not events()


def test_without_consent_an_earlier_history_is_not_used(client):
    client.get("/login/ann/")
    client.get(PAGE)

    assert load_widgets(client)[1]
    assert not load_widgets(client, headers={"Sec-GPC": "1"})[1]


def test_the_owner_can_switch_tracking_off(client):
    Preferences(pk=1, tracking_on=False).save()

    client.get(PAGE)

    assert not events()


def test_only_a_page_that_was_shown_is_a_view(client):
    client.get("/products/missing/")
    client.head(PAGE)

    assert not events()


def test_other_pages_cost_no_query_and_stay_cacheable(client, django_assert_num_queries):
    client.get("/login/ann/")

    with django_assert_num_queries(0):
        response = client.get("/")

    assert "Vary" not in response
    assert "Cache-Control" not in response


def test_a_view_that_both_routes_report_counts_once(client):
    load_widgets(client, PAGE)

    assert len(events("view")) == 1


def test_a_cacheable_page_sets_no_cookie_and_leaves_the_view_to_the_script(client):
    assert COOKIE not in client.get(f"{PAGE}?cached").cookies
    assert not events()

    load_widgets(client, f"{PAGE}?cached")

    assert len(events("view")) == 1
    assert COOKIE in client.cookies


def test_recording_a_view_leaves_a_cacheable_page_as_it_was(client):
    client.get("/login/ann/")

    response = client.get(f"{PAGE}?cached")

    assert len(events("view")) == 1
    assert "Vary" not in response
    assert "private" not in response["Cache-Control"]


def test_a_forged_cookie_gives_no_history(client):
    client.get(PAGE)
    client.cookies[COOKIE] = client.cookies[COOKIE].value[:-2]

    assert not load_widgets(client)[1]


def test_a_click_counts_once(client, products):
    link = links(load_widgets(client)[0])[2]

    load_widgets(client, link, token=link.partition("rec=")[2])

    click = Click.objects.get()
    assert (click.placement, click.position) == ("for-you", 2)
    assert click.product == str(products[link.split("/")[2]].pk)
    assert [view.route for view in events("view")] == [Route.WIDGET]


@pytest.mark.parametrize("forge", [lambda link: link.replace("-2-", "-3-"), lambda link: link + "%00"])
def test_a_click_cannot_be_forged(client, forge):
    link = links(load_widgets(client)[0])[2]

    assert client.get(forge(link)).status_code == 200
    assert not Click.objects.exists()


def test_a_shared_link_hands_over_no_history(client):
    client.get(PAGE)
    link = links(load_widgets(client)[0])[0]
    friend = type(client)()

    friend.get(link)

    assert shown(load_widgets(friend)[1]) == [link.split("/")[2]]


def test_reading_time_and_seen_lists(client):
    load_widgets(client, PAGE)
    report = {"path": PAGE, "seen": [the_impression().pk.hex]}

    for seconds in (12.5, 4):
        client.post("/recommender/widgets/attention/", report | {"seconds": seconds}, "application/json")

    assert events("view")[0].seconds == 12.5
    assert the_impression().seen


@pytest.mark.parametrize(
    ("url", "body", "status"),
    [
        ("widgets/", "not json", 400),
        ("widgets/", "[" * 5000, 400),
        ("widgets/", '{"widgets": [1]}', 400),
        ("widgets/", {"widgets": ["a"] * 21}, 400),
        ("widgets/", {"path": "x" * 1_000_000}, 413),
        (
            "widgets/",
            {"widgets": ["forged", "\ud800:x"], "path": "/products/\0/", "token": "\ud800-1-1"},
            200,
        ),
        ("widgets/", {"path": "/code/\ud800/", "arrived": True, "referrer": "\0"}, 200),
        ("widgets/attention/", '{"seconds": NaN}', 400),
        ("widgets/attention/", {"seen": ["x"]}, 400),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_requests_from_the_script(client, url, body, status):
    assert client.post(f"/recommender/{url}", body, "application/json").status_code == status


def test_another_site_cannot_post_a_form(client):
    assert client.post("/recommender/widgets/", {"widgets": ""}).status_code == 415
