import random
from decimal import Decimal

import pytest

from recommender.models import Rating
from recommender.tracking import track
from recommender.tracking.orders import pull_orders
from tests.helpers import COOKIE, events, load_widgets, shown
from tests.shop.catalog import ShopCatalog
from tests.shop.models import OrderLine, Product

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products")]


def test_a_person_has_one_rating_for_a_product(client):
    client.post("/act/rating/tea-1/", {"rating": 2, "review": "Weak"})
    client.post("/act/rating/tea-1/", {"rating": 5, "review": "Grew on me"})

    assert list(Rating.objects.values_list("value", "review")) == [(5, "Grew on me")]


def test_the_shop_declares_its_scale(client, monkeypatch):
    monkeypatch.setattr(ShopCatalog, "rating_scale", (0, 10))

    client.post("/act/rating/tea-1/", {"rating": 9})

    assert Rating.objects.get().value == 9


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("rating", {"rating": 6}, "from 1 to 5"),
        ("rating", {"rating": "NaN"}, "from 1 to 5"),
        ("purchase", {"order": 1, "quantity": -1}, "quantity"),
        ("purchase", {"order": "x" * 500}, "191 characters"),
        ("glance", {}, "not one of view"),
    ],
)
def test_a_bad_event_is_logged_and_spares_the_page(client, forgiving, caplog, kind, fields, message):
    assert client.post(f"/act/{kind}/tea-1/", fields).text == "Done"
    assert message in caplog.text
    assert not events()
    assert not Rating.objects.exists()


def test_a_rolled_back_order_is_not_recorded(client):
    client.post("/checkout/1/", {"sku": "tea-1", "declined": ""})

    assert not events()


def test_an_order_that_arrives_by_both_routes_counts_once(client):
    client.post("/checkout/1/", {"sku": ["tea-1", "tea-2", "tea-2"]})

    assert pull_orders() == 0
    assert [(line.price, line.currency) for line in events("purchase")] == [
        (10, "GBP"),
        (15, "GBP"),
        (15, "GBP"),
    ]


def test_any_mix_of_routes_and_retries_gives_the_orders_lines(products):
    draw = random.Random(1)
    parent = products["tea-1"]
    sizes = [Product.objects.create(sku=size, slug=size, title=size, parent=parent) for size in "sml"]
    for order in range(15):
        bought = draw.sample([*sizes, products["tea-2"], products["bike-1"]], 3)
        for product in bought:
            OrderLine.objects.create(order=order, product=product, quantity=2)
        for _ in range(draw.randrange(3)):
            if draw.random() < 0.3:
                pull_orders()
            for product in draw.sample(bought, draw.randrange(4)):
                track(None, "purchase", product, order=order, customer="c1")
    pull_orders()

    stored = sorted((int(line.order), int(line.variant or line.product), line.quantity) for line in events())
    assert stored == sorted(OrderLine.objects.values_list("order", "product", "quantity"))


def test_a_refund_arrives_later(client):
    client.post("/checkout/1/", {"sku": "tea-1"})
    line = OrderLine.objects.get()
    line.quantity, line.refunded = 3, 1
    line.save()

    pull_orders()

    assert [(event.quantity, event.refunded) for event in events()] == [(3, 1)]


def test_a_webhook_names_its_customer(products, django_user_model):
    user = django_user_model.objects.create(username="ann")

    track(None, "purchase", products["tea-1"], order=7, customer=user, price=Decimal("9.99"))

    assert [(event.person, event.price) for event in events()] == [(f"user:{user.pk}", Decimal("9.99"))]


def test_a_guests_late_payment_finds_the_account_they_have_joined(client, django_user_model):
    client.post("/checkout/1/", {"sku": "tea-1", "webhook": ""})
    client.get("/login/ann/")

    pull_orders()

    assert events("purchase")[0].person == f"user:{django_user_model.objects.get().pk}"


def test_a_guests_history_joins_their_account(client):
    client.get("/login/ann/")
    client.post("/act/rating/tea-1/", {"rating": 2})
    client.get("/logout/")
    client.get("/products/tea-2/")
    client.post("/act/rating/tea-1/", {"rating": 4})

    client.get("/login/ann/")

    elsewhere = type(client)()
    elsewhere.get("/login/ann/")
    assert shown(load_widgets(elsewhere)[1]) == ["tea-2"]
    assert Rating.objects.get().value == 4


@pytest.mark.parametrize(
    "leave", [lambda client: client.get("/logout/"), lambda client: client.session.flush()]
)
def test_the_next_person_at_the_browser_sees_nothing(client, leave):
    client.get("/products/tea-1/")
    first_id = client.cookies[COOKIE].value
    client.get("/login/ann/")
    client.get("/products/tea-2/")

    leave(client)

    assert not load_widgets(client)[1]
    assert client.cookies[COOKIE].value != first_id
    client.cookies[COOKIE] = first_id
    assert not load_widgets(client)[1]


def test_keys_that_differ_in_case_are_different_people(products):
    for customer in ("ann", "ANN"):
        track(None, "rating", products["tea-1"], customer=customer, rating=4)

    assert Rating.objects.count() == 2
