import os

import psycopg
import pytest

from tests.production.shop import Shop
from tests.waiting import eventually

pytestmark = pytest.mark.production


def test_a_shop_with_cron_and_a_database_for_our_tables(stack, tmp_path, server_url):
    shop = Shop(stack, tmp_path, server_url, own_database=True)
    shop.web = shop.start_web()
    with psycopg.connect(shop.shop_url) as default:
        ours = default.execute("SELECT tablename FROM pg_tables WHERE tablename LIKE 'recommender%'")
        assert ours.fetchall() == [("recommender_pendingerasure",)]
    assert not shop.sql("SELECT 1 FROM pg_tables WHERE tablename LIKE 'shop%' OR tablename LIKE 'auth%'")

    visitor = shop.visitor()
    assert len(visitor.widgets("/products/tea-1/")[0]) == 4
    visitor.get("/login/ann/")
    visitor.post("/checkout/1/", data={"sku": "tea-1", "webhook": 1})
    shop.manage("recommender_tick").succeeds()
    assert shop.count("event", "starts_with(person, 'user:')") == 2
    assert "no issues" in shop.manage("check", "--deploy", "--tag=recommender").succeeds()

    (shop.folder / "range").write_text("bike")
    with shop.drill("hold"):
        run = shop.start_training("drill")
        (trainer,) = eventually(lambda: shop.fits()[1:])
        assert os.getpgid(trainer) != shop.web.popen.pid
        with shop.web.down():
            pass
    assert shop.ended(run)["status"] == "succeeded"
    shop.serves("bike")
