"""Common ways to deploy a shop, each with real processes."""

import os
import signal
from time import sleep

import pytest

from tests.conftest import unavailable
from tests.production.services import PGBOUNCER
from tests.production.shop import Shop
from tests.waiting import eventually

pytestmark = pytest.mark.production


@pytest.fixture
def shop(stack, tmp_path, server_url):
    return Shop(stack, tmp_path, server_url)


def forget_trainings(shop):
    shop.sql("TRUNCATE recommender_run, recommender_chunk CASCADE")
    shop.sql("UPDATE recommender_placement SET algorithm = 'item-cf' WHERE algorithm = 'auto'")  # quicker


def import_orders(shop):
    """One SKU is in capitals, so the import reads through the whole catalogue to find it."""
    file = shop.folder / "orders.csv"
    file.write_text("Order,Customer,SKU,Date\nA1,imported,tea-1,2025-01-20\nA2,imported,TEA-2,2025-01-21\n")
    shop.manage("recommender_import", file).succeeds()
    assert shop.count("event", "starts_with(\"order\", 'A')") == 2


def test_a_shop_that_reads_from_a_lagging_replica(shop):
    forget_trainings(shop)
    shop.use_replica()

    import_orders(shop)
    shop.manage("recommender_tick").succeeds()

    assert shop.sql("SELECT DISTINCT status FROM recommender_run") == ["succeeded"]
    shop.web = shop.start_web()
    shop.serves("tea")
    visitor = shop.visitor()
    visitor.widgets("/products/bike-3/")
    assert visitor.widgets("/", '{% recommendations "recently-viewed" %}') == [["bike-3"]]


def test_a_shop_behind_pgbouncer_in_transaction_mode(shop):
    if not PGBOUNCER:
        unavailable("pgbouncer")
    forget_trainings(shop)
    shop.environment["CATALOG"] = "tests.production.site.catalog.IteratingCatalog"
    shop.use_pgbouncer()
    shop.web = shop.start_web()
    visitor = shop.visitor()

    import_orders(shop)
    visitor.post("/checkout/1/", data={"sku": ["tea-1", "tea-2"], "webhook": 1})
    shop.manage("recommender_train").succeeds()
    assert shop.count("event", "\"order\" = '1'") == 2

    visitor.post("/checkout/2/", data={"sku": ["tea-1", "tea-2"], "webhook": 1})
    assert "Traceback" not in shop.manage("recommender_tick").succeeds()  # which refreshes
    assert shop.count("event", "\"order\" = '2'") == 2
    shop.serves("tea")
    assert "Traceback" not in shop.web.log


def test_a_training_outlasts_the_shops_celery_time_limits(shop):
    shop.start_redis()
    shop.start_worker(TASK_TIME_LIMIT="1")
    shop.web = shop.start_web()
    fits = len(shop.fits())

    with shop.drill("hold"):
        run = shop.start_training("drill")
        eventually(lambda: shop.fits()[fits:] or shop.run(run)["error"])
        sleep(3)

    assert shop.ended(run) == {"status": "succeeded", "error": "", "versions": {"drill": "published"}}


def test_a_killed_first_training_is_repeated_by_the_next_tick(shop):
    forget_trainings(shop)
    fits = len(shop.fits())
    with shop.drill("hold"):
        tick = shop.manage("recommender_tick")
        os.kill(eventually(lambda: shop.fits()[fits:])[0], signal.SIGKILL)
        tick.popen.wait()

    shop.manage("recommender_tick").succeeds()

    assert shop.sql("SELECT status FROM recommender_run ORDER BY id") == ["failed", "succeeded"]
    assert shop.count("modelversion", "config_key = 'drill' AND status = 'published'") == 1
    assert shop.count("segment", "current")
