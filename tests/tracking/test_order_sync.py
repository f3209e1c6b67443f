import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.utils import timezone

from recommender.catalog import Purchase
from recommender.tracking.orders import pull_orders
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
