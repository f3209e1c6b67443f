import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.utils import timezone

from recommender.catalog import Purchase
from recommender.tracking.orders import pull_orders
from tests.importing.stored import sales
from tests.shop.catalog import ShopCatalog
from tests.shop.models import OrderLine


@pytest.fixture
def write_ahead_log(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite ties a connection's writes to its open cursors.")
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA journal_mode = WAL")
    yield
    connection.close()
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA journal_mode = DELETE")


def test_the_shop_may_write_while_its_orders_are_streamed(write_ahead_log, products, monkeypatch):
    tea = products["tea-1"]
    OrderLine.objects.bulk_create(OrderLine(order=order, product=tea) for order in range(300))

    def purchases(self, since):
        for order in OrderLine.objects.order_by("order").values_list("order", flat=True).iterator(10):
            if order == 5:
                with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other, other:
                    other.execute("UPDATE shop_product SET title = title || '!'")
            yield Purchase(order=order, product=tea, placed_at=timezone.now())

    monkeypatch.setattr(ShopCatalog, "purchases", purchases)

    assert pull_orders() == 300


def test_an_exchanged_product_replaces_the_first(products):
    OrderLine.objects.create(order=7, product=products["tea-3"])
    line = OrderLine.objects.create(order=7, product=products["tea-1"])
    pull_orders()

    line.product = products["tea-2"]
    line.save()
    pull_orders()

    assert [sale.split()[:2] for sale in sales()] == [["tea-2", "1"], ["tea-3", "1"]]


def test_lines_that_are_deleted_and_made_again_count_once(products):
    lines = [OrderLine.objects.create(order=7, product=products["tea-1"]) for _ in range(2)]
    pull_orders()

    OrderLine.objects.create(order=7, product=products["tea-1"], quantity=3)
    lines[0].delete()
    pull_orders()

    assert [sale.split()[1] for sale in sales()] == ["1", "3"]


def test_a_line_that_the_shop_no_longer_returns_stays(products):
    line = OrderLine.objects.create(order=7, product=products["tea-1"])
    pull_orders()

    OrderLine.objects.create(order=7, product=products["tea-2"])
    line.delete()
    pull_orders()

    assert len(sales()) == 2
