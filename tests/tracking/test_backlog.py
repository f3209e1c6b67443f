"""Rows that meet unavailable tables wait on the disk."""

import shutil
from pathlib import Path

import pytest
from django.db import transaction

from recommender import privacy
from recommender.core.runtime import worker
from recommender.identity.records import rows_of
from recommender.models import Event, Preferences, Rating
from recommender.tracking import backlog, track
from recommender.tracking.purchases import save_purchases
from tests.helpers import events, load_widgets
from tests.outages import missing
from tests.shop.models import Product

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("products", "forgiving")]


@pytest.fixture
def folder(settings, tmp_path):
    settings.RECOMMENDER_BACKLOG_DIR = str(tmp_path / "backlog")
    return Path(settings.RECOMMENDER_BACKLOG_DIR)


def kept(folder):
    return "".join(file.read_text() for file in folder.glob("*/*"))


def shop_as(customer):
    tea = Product.objects.get(sku="tea-1")
    track(None, "view", tea, customer=customer)
    track(None, "cart", tea, customer=customer)
    track(None, "purchase", tea, customer=customer, order=f"{customer}-1", price="4.5")
    track(None, "purchase", tea, customer=customer)


def test_a_successful_order_leaves_no_file(client, folder):
    client.post("/checkout/1/", {"sku": ["tea-1", "tea-2"]})

    assert len(events("purchase")) == 2
    assert not list(folder.glob("*/*"))


def test_storing_the_same_files_twice_changes_nothing(folder, tmp_path):
    with missing(Event):
        shop_as("ann")
    shutil.copytree(folder, tmp_path / "copy")

    backlog.flush()
    shutil.copytree(tmp_path / "copy", folder, dirs_exist_ok=True)
    backlog.flush()

    assert len(events()) == 4
    assert not kept(folder)


@pytest.mark.parametrize("withdraw", [privacy.forget, lambda person: privacy.set_objection(person, True)])
def test_erasure_and_objection_reach_the_disk(folder, withdraw):
    with missing(Event):
        shop_as("ann")
        shop_as("bob")
    with missing(Rating):
        track(None, "rating", Product.objects.first(), customer="ann", rating=1, review="Leaks")
    assert "Leaks" in kept(folder)

    withdraw("ann")

    assert not kept(folder)
    assert [event.person for event in events()] == ["bob"] * 4
    assert not Rating.objects.exists()


def test_erasure_reaches_a_guest_whose_sign_in_was_waiting(client, folder, django_user_model):
    with missing(Event):
        client.get("/products/tea-1/")
        client.get("/login/ann/")

    privacy.forget(django_user_model.objects.get())

    assert not events()
    assert not kept(folder)


def test_erasure_reaches_all_that_was_stored_of_that_guest(client, folder, django_user_model):
    load_widgets(client, "/products/tea-1/")
    client.post("/checkout/1/", {"sku": ["tea-1"]})
    (order,) = events("purchase")
    track(None, "refund", Product.objects.get(sku="tea-1"), order=order.order)
    with missing(Event):
        client.get("/login/ann/")

    privacy.forget(django_user_model.objects.get())

    assert [model for model, rows in rows_of([order.person]).items() if rows.exists()] == []
    order.pk = None
    assert save_purchases([order], from_catalog=True) == 0


def test_an_objection_holds_for_a_worker_that_could_not_read_it(folder):
    privacy.set_objection("ann", True)
    worker.reset()

    with missing(Preferences):
        shop_as("ann")
        shop_as("bob")
    backlog.flush()

    assert [event.person for event in events()] == ["bob"] * 4


def test_a_rollback_does_not_lose_the_backlog(folder):
    with missing(Event):
        shop_as("ann")

    with transaction.atomic():
        backlog.flush()
        transaction.set_rollback(True)
    backlog.flush()

    assert len(events()) == 4


def test_a_damaged_line_costs_no_other_row(folder):
    with missing(Event):
        shop_as("ann")
    with min(folder.glob("*/*")).open("a") as file:
        file.write('{"model": "recomm')

    backlog.flush()

    assert len(events()) == 4
    assert not kept(folder)


def test_orders_are_stored_where_the_folder_cannot_be_made(client, folder):
    folder.write_text("a file is in the way")

    assert client.post("/checkout/1/", {"sku": "tea-1"}).text == "Thank you"
    assert len(events("purchase")) == 1


@pytest.mark.parametrize("query", ["", "?cached=1"])
def test_a_new_worker_keeps_a_view_once_by_either_route(client, folder, query):
    with missing(Preferences):
        load_widgets(client, f"/products/tea-1/{query}")
    backlog.flush()

    assert len(events("view")) == 1
