"""Restarts of the web server lose no view and no order. No test here reads `Catalog.purchases`."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.production.shop import Shop
from tests.waiting import eventually

pytestmark = pytest.mark.production


@pytest.fixture(scope="module")
def shop(server_url, tmp_path_factory):
    with ExitStack() as stack:
        shop = Shop(stack, tmp_path_factory.mktemp("shop"), server_url)
        shop.web = shop.start_web()
        yield shop


def orders(shop, prefix):
    return shop.count("event", 'starts_with("order", %s)', prefix)


def reload_gracefully(web):
    exits = web.log.count("Worker exiting")
    os.kill(web.popen.pid, signal.SIGHUP)
    eventually(lambda: web.log.count("Worker exiting") >= exits + 2)


def kill_and_start(web):
    with web.down():
        pass


@pytest.mark.parametrize(("restart", "prefix"), [(reload_gracefully, "710000"), (kill_and_start, "720000")])
def test_a_restart_while_all_our_tables_are_locked_loses_nothing(shop, restart, prefix):
    views_before = shop.count("event", '"order" IS NULL')

    def view_and_buy(number):
        guest = shop.visitor()
        for sku in ("tea-1", "tea-2", "tea-2"):
            guest.get(f"/products/{sku}/", params={"page": ""})
        guest.post(f"/checkout/{prefix}{number}/", data={"sku": "tea-1"})

    view_and_buy(0)
    with shop.tables_locked():
        for number in range(1, 4):
            view_and_buy(number)
        restart(shop.web)
        # These workers have never been able to read our settings.
        for number in range(4, 7):
            view_and_buy(number)
        restart(shop.web)
    view_and_buy(7)

    assert orders(shop, prefix) == 8
    assert shop.count("event", '"order" IS NULL') - views_before == 24
    buyers = shop.sql('SELECT person FROM recommender_event WHERE starts_with("order", %s)', prefix)
    assert [shop.count("event", "person = %s", buyer) for buyer in buyers] == [4] * 8


def test_an_order_survives_a_kill_between_its_commit_and_the_response(shop):
    committed = shop.folder / "committed"
    with ThreadPoolExecutor(1) as pool:
        checkout = pool.submit(
            shop.visitor().post, "/hanging-checkout/730000/", data={"sku": ["tea-1", "tea-1"]}
        )
        eventually(committed.exists)
        shop.visitor().get("/products/tea-1/")
        assert orders(shop, "730000") == 0  # the file of a live request is left alone
        kill_and_start(shop.web)
        assert checkout.exception()

    shop.visitor().get("/products/tea-1/")

    assert orders(shop, "730000") == 2
