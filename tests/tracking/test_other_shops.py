"""Shops that are built otherwise than the test shop."""

from datetime import datetime
from decimal import Decimal
from functools import partial
from operator import delitem
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync
from django.contrib import auth
from django.db import connection, connections, transaction
from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.cache import cache_page
from rest_framework.views import APIView

from recommender.catalog import Purchase
from recommender.models import Event, Preferences
from recommender.serving import recommend
from recommender.tracking import track, visitor_key
from recommender.tracking.joining import join
from recommender.tracking.orders import pull_orders
from recommender.tracking.purchases import save_purchases
from recommender.tracking.rows import make_row
from tests.helpers import COOKIE, events, load_widgets, shown, skus
from tests.outages import missing
from tests.shop import urls
from tests.shop.catalog import ShopCatalog
from tests.shop.models import Product

pytestmark = [pytest.mark.urls(__name__), pytest.mark.usefixtures("products")]
commits = pytest.mark.django_db(transaction=True)


class Viewed(APIView):
    @method_decorator(cache_page(60))
    def get(self, request):
        return HttpResponse(" ".join(skus(recommend("recently-viewed", request=request))))


def goodbye(request):
    track(request, "cart", Product.objects.get(sku="tea-2"))
    auth.logout(request)
    return urls.page(request)


def switch(request, name):
    auth.logout(request)
    response = urls.login(request, name)
    track(request, "cart", Product.objects.get(sku="tea-2"))
    return response


async def async_login(request):
    await auth.alogin(request, await auth.get_user_model().objects.acreate(username="ann"))
    return HttpResponse(visitor_key(request))


def tracked_product(request, slug):
    track(request, "view", Product.objects.get(slug=slug))
    return HttpResponse()


def in_transaction(get_response):
    return transaction.atomic(get_response)


urlpatterns = [
    path("viewed/", Viewed.as_view()),
    path("goodbye/", goodbye),
    path("switch/<name>/", switch),
    path("async-login/", async_login),
    path("key/", cache_page(60)(lambda request: HttpResponse(visitor_key(request)))),
    path("tracked/<slug>/", tracked_product, name="product"),
    *urls.urlpatterns,
]


def key_of_user(name):
    return f"user:{auth.get_user_model().objects.get(username=name).pk}"


def books(monkeypatch, *lines):
    monkeypatch.setattr(ShopCatalog, "purchases", lambda self, since: lines)


def test_a_cached_rest_framework_view_gives_nobody_anothers_list(client):
    client.get("/products/tea-1/")

    assert client.get("/viewed/").text == "tea-1"
    assert type(client)().get("/viewed/").text == ""


def test_a_cached_page_gives_nobody_anothers_key(client):
    assert client.get("/key/").text != type(client)().get("/key/").text


def test_the_page_after_a_logout_shows_nothing_of_who_left(client):
    client.get("/login/ann/")
    client.get("/products/tea-1/")

    response = client.get("/goodbye/", {"page": '{% recommendations "recently-viewed" inline=True %}'})

    assert not shown(response.text)
    assert events("cart")[0].person == key_of_user("ann")


def test_a_change_of_account_within_one_request(client):
    client.get("/login/ann/")

    client.get("/switch/bob/")

    assert events("cart")[0].person == key_of_user("bob")


def test_an_async_login_joins_the_history(async_client):
    async_to_sync(async_client.get)("/products/tea-1/")

    assert async_to_sync(async_client.get)("/async-login/").text
    assert events("view")[0].person == key_of_user("ann")


def test_a_view_that_the_shop_tracks_as_well_counts_once(client):
    client.get("/tracked/tea-1/")

    assert len(events("view")) == 1


def test_a_checkout_sets_no_cookie_while_tracking_is_off(client):
    Preferences(pk=1, tracking_on=False).save()

    assert COOKIE not in client.post("/checkout/1/", {"sku": "tea-1"}).cookies


def test_a_return_from_a_payment_page_leaves_the_cookie_that_it_could_not_send(client):
    response = client.post("/checkout/1/", {"sku": "tea-1"}, headers={"Sec-Fetch-Site": "cross-site"})

    assert COOKIE not in response.cookies
    assert len(events("purchase")) == 1


@pytest.mark.parametrize("atomic_requests", [False, True])
def test_a_checkout_is_tracked_inside_a_test_case(
    client, monkeypatch, django_capture_on_commit_callbacks, atomic_requests
):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", atomic_requests)

    client.post("/checkout/1/", {"sku": "tea-1"})
    client.post("/checkout/2/", {"sku": "tea-1", "declined": ""})
    with django_capture_on_commit_callbacks(execute=True):
        client.post("/act/cart/tea-1/")

    assert [event.order for event in events()] == ["1", None]


@commits
def test_a_guest_keeps_one_id_where_a_middleware_holds_the_transaction(client, settings):
    settings.MIDDLEWARE = [f"{__name__}.in_transaction", *settings.MIDDLEWARE]

    client.post("/act/cart/tea-1/")
    client.post("/act/cart/tea-2/")

    first, second = events()
    assert first.person == second.person


@commits
@pytest.mark.parametrize("is_declined", [False, True])
def test_an_event_waits_for_every_database(products, monkeypatch, request, is_declined):
    other = connections.create_connection("default")
    other.alias = "orders"
    monkeypatch.setitem(connections.settings, "orders", other.settings_dict)
    connections["orders"] = other
    request.addfinalizer(partial(delitem, connections, "orders"))
    monkeypatch.setattr(other, "ensure_connection", lambda: other.connection or other.connect())

    with transaction.atomic(), transaction.atomic("orders"):
        track(None, "purchase", products["tea-1"], order=1, customer="c1")
        transaction.set_rollback(is_declined, "orders")
    other.close()

    assert len(events()) == (not is_declined)


@commits
def test_a_view_that_waited_follows_its_guest_to_their_account(client, forgiving):
    client.get("/products/tea-1/")
    with missing(Event):
        client.get("/products/tea-2/")
    join(events()[0].person, "user:7")  # in another worker

    type(client)().get("/products/tea-3/")

    assert len(events(person="user:7")) == 2


@pytest.mark.parametrize(
    ("price", "currency"),
    [(9.99, "GBP"), ("9.99", "GBP"), (SimpleNamespace(amount=Decimal("9.99"), currency="EUR"), "EUR")],
)
def test_prices_of_any_type(products, price, currency):
    track(None, "purchase", products["tea-1"], order=1, price=price)

    assert [(event.price, event.currency) for event in events()] == [(Decimal("9.99"), currency)]


@pytest.mark.parametrize("customer", [Product(pk=7), 7])
def test_what_is_not_a_user_is_not_taken_for_the_user_with_its_key(products, customer):
    with pytest.raises(TypeError, match="not a user"):
        track(None, "cart", products["tea-1"], customer=customer)


def test_deleted_users_do_not_share_a_key(products, django_user_model):
    track(None, "purchase", products["tea-1"], order=1, customer=django_user_model())

    assert events()[0].person == ""


@pytest.mark.parametrize("use_tz", [True, False])
def test_orders_may_be_dated_in_any_way(products, monkeypatch, settings, caplog, use_tz):
    settings.USE_TZ = use_tz
    naive = datetime.fromisoformat("2024-07-01")
    times = [naive.date(), naive, timezone.make_aware(naive), None]
    tea = products["tea-1"]
    books(monkeypatch, *(Purchase(order=n, product=tea, placed_at=time) for n, time in enumerate(times)))

    assert pull_orders() == 3
    assert len({event.time for event in events()}) == 1
    assert "order 3" in caplog.text


def test_the_books_say_whose_order_it_is(client, products, monkeypatch):
    client.get("/login/clerk/")
    client.post("/act/purchase/tea-1/", {"order": 1})
    books(monkeypatch, Purchase(order=1, product=products["tea-1"], placed_at=timezone.now(), customer="c1"))

    pull_orders()

    assert [event.person for event in events()] == ["c1"]


@pytest.mark.parametrize(("rival", "lines"), [("1", ["1", "2"]), ("2", ["2"]), (None, [""])])
def test_lines_of_one_order_and_product_at_the_same_moment(products, monkeypatch, rival, lines):
    def let_the_rival_in_first(*arguments, **options):
        monkeypatch.undo()
        save_purchases([make_row("purchase", products["tea-1"], "", timezone.now(), order=1, line=rival)])
        return Event.objects.bulk_create(*arguments, **options)

    monkeypatch.setattr(Event.objects, "bulk_create", let_the_rival_in_first)

    track(None, "purchase", products["tea-1"], order=1, line=2)

    assert [event.line for event in events()] == lines


def test_the_site_wide_cache(client, settings):
    cache = "django.middleware.cache"
    settings.MIDDLEWARE = [
        f"{cache}.UpdateCacheMiddleware",
        *settings.MIDDLEWARE,
        f"{cache}.FetchFromCacheMiddleware",
    ]

    for browser in (client, type(client)()):
        for sku in ("tea-1", "tea-2", "tea-3"):
            load_widgets(browser, f"/products/{sku}/")

    assert len(events("view")) == len({(view.person, view.product) for view in events("view")}) == 6


def test_a_shop_behind_a_login(client, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]

    assert client.post("/recommender/widgets/", {}, "application/json").status_code == 200
