"""Whatever of ours is broken, the shop's pages and checkout work."""

import pytest
from django.db import connection, transaction

from recommender import privacy
from recommender.models import Event, Preferences
from recommender.testing import reset
from recommender.tracking.orders import pull_orders
from tests.helpers import events, load_widgets, shown
from tests.outages import locked, missing
from tests.shop.catalog import ShopCatalog
from tests.shop.models import OrderLine

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products", "forgiving")]

INLINE = {"page": '{% recommendations "for-you" inline=True %}The end'}


@pytest.mark.parametrize("model", [Event, Preferences])
@pytest.mark.parametrize("atomic_requests", [False, True])
def test_checkout_works_without_our_tables_and_the_order_is_recovered(
    client, caplog, monkeypatch, model, atomic_requests
):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", atomic_requests)

    with missing(model):
        assert client.get("/products/tea-1/", INLINE).text.endswith("The end")
        assert client.post("/checkout/1/", {"sku": "tea-1"}).text == "Thank you"
        assert client.get("/login/ann/").text == "Welcome"
        assert len(load_widgets(client)) == 2
    reset()
    pull_orders()

    assert "Could not" in caplog.text
    assert len(events("purchase")) == OrderLine.objects.count() == 1


def test_what_met_a_locked_table_is_written_later(client):
    client.get("/products/tea-1/")

    with locked(Event):
        assert client.get("/products/tea-2/").status_code == 200
        assert len(shown(load_widgets(client)[0])) == 4
    client.get("/products/tea-3/")

    assert len(events("view")) == 3


def test_what_waited_is_dropped_if_its_person_was_erased_meanwhile(client):
    client.get("/products/tea-1/")
    with missing(Event):
        client.get("/products/tea-2/")

    privacy.forget(events()[0].person)
    type(client)().get("/products/tea-3/")

    assert len(events()) == 1


def test_the_shops_own_limits_are_left_as_they_were(client, monkeypatch):
    question = {
        "sqlite": "PRAGMA busy_timeout",
        "postgresql": "SHOW lock_timeout",
        "mysql": "SELECT @@lock_wait_timeout",
    }[connection.vendor]
    answers = []

    def describe(self, product, original=ShopCatalog.describe):
        with connection.cursor() as cursor:
            cursor.execute(question)
            answers.append(cursor.fetchone())
        return original(self, product)

    monkeypatch.setattr(ShopCatalog, "describe", describe)
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    ShopCatalog().describe(ShopCatalog.queryset.first())

    client.get("/", INLINE)

    assert len(answers) > 10  # ours above, and at least one for each card
    assert len(set(answers)) == 1


@pytest.mark.parametrize("method", ["describe", "available", "parent", "may_track", "customer_key"])
def test_a_catalogue_that_raises_spares_the_page(client, caplog, monkeypatch, method):
    client.get("/login/ann/")
    monkeypatch.setattr(ShopCatalog, method, lambda *arguments: 1 / 0)

    assert client.get("/products/tea-1/", INLINE).text.endswith("The end")
    assert client.post("/checkout/1/", {"sku": "tea-1"}).text == "Thank you"
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("method", ["available", "describe", "price", "format_price"])
def test_a_catalogues_failed_query_spares_the_shops_transaction(client, caplog, monkeypatch, method):
    def fail(*arguments):
        with connection.cursor() as cursor:
            cursor.execute("SELECT * FROM no_such_table")

    monkeypatch.setattr(ShopCatalog, method, fail)

    with transaction.atomic():
        assert client.get("/products/tea-1/", INLINE).text.endswith("The end")
        assert not OrderLine.objects.exists()
    assert "no_such_table" in caplog.text
