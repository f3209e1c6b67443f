"""Each fault of the manual's table. The web server and the worker have no folder in common."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from threading import Barrier, Event
from time import monotonic, sleep

import pytest
from celery import Celery

from tests.waiting import eventually

pytestmark = pytest.mark.production


def send(shop, task, *arguments):
    with Celery(broker=shop.environment["REDIS_URL"], set_as_current=False, fixups=[]) as app:
        app.send_task(f"recommender.{task}", arguments)


def signed_in(shop, name):
    visitor = shop.visitor()
    visitor.get(f"/login/{name}/")
    return visitor, f"user:{shop.sql('SELECT id FROM auth_user WHERE username = %s', name)[0]}"


def test_a_worker_trains_each_algorithm_in_a_task_and_shares_no_disk(shop):
    (shop.folder / "range").write_text("bike")
    tasks = shop.worker.log.count("] received")

    run = shop.ended(shop.start_training())

    assert (run["status"], run["error"]) == ("succeeded", "")
    assert run["versions"] == dict.fromkeys(["trending", "auto", "buy-again", "drill"], "published")
    assert shop.worker.log.count("] received") - tasks == 1 + 4
    shop.serves("bike")
    assert len(shop.visitor().widgets("/products/tea-1/")[0]) == 4
    assert shop.list_sources()["auto", ""]
    assert all(any(process.folder.glob("*/*.npy")) for process in (shop.web, shop.worker))


@pytest.mark.parametrize("fault", ["down", "frozen"])
def test_without_redis_pages_work_and_nothing_is_lost(shop, fault):
    visitor, person = signed_in(shop, fault)

    with getattr(shop.redis, fault)():
        for number in range(5):
            assert len(visitor.widgets(f"/products/tea-{number}/")[0]) == 4
        visitor.post(f"/checkout/{len(fault)}/", data={"sku": "tea-1"})
        run = shop.start_training("trending")
        assert shop.count("event", "person = %s", person) == 6
        assert shop.run(run)["status"] == "waiting"
    send(shop, "tick")

    assert shop.ended(run)["status"] == "succeeded"


def test_a_killed_task_fails_its_run_and_spares_the_rest(shop):
    shop.publish("tea")
    fits = len(shop.fits())
    with shop.drill("hold"):
        killed = shop.start_training("drill", "trending", "item-cf")
        (trainer,) = eventually(lambda: shop.fits()[fits:])
        eventually(lambda: list(shop.run(killed)["versions"].values()).count("published") == 2)
        waiting = shop.start_training("drill")
        assert shop.run(waiting)["status"] == "waiting"
        os.kill(trainer, signal.SIGKILL)

        assert shop.ended(killed)["versions"]["drill"] == "failed"
        assert shop.run(killed)["status"] == "failed"
        shop.serves("tea")
    send(shop, "tick")

    assert shop.ended(waiting)["status"] == "succeeded"


def test_a_trainer_may_be_killed_before_any_of_its_writes(shop):
    log = shop.start("python", "-m", "tests.production.site.kill_everywhere").succeeds()

    states = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    *killed, last = [state["status"] for state in states if state["work"] == "training"]
    assert [status for status, _ in groupby(killed)] == ["waiting", "failed", "succeeded"]
    assert killed.count("failed") > 10
    assert last == "succeeded"
    assert sum(state["work"] == "refresh" for state in states) > 5


def test_a_trainer_that_cannot_write_to_its_disk_fails_cleanly(shop):
    shop.publish("garden")
    shop.start_trainer_without_room().popen.wait()

    run = shop.run(shop.sql("SELECT max(id) FROM recommender_run")[0])
    assert run["status"] == "failed"
    assert "drill: OSError" in run["error"]
    shop.serves("garden")
    shop.publish("paint")
    shop.serves("paint")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE recommender_chunk SET data = 'rubbish' WHERE name LIKE 'model-{}-%.npy'", "is damaged"),
        ("DELETE FROM recommender_chunk WHERE name LIKE 'model-{}-%'", "is missing"),
        ("UPDATE recommender_modelversion SET format = 99 WHERE id = {}", "has format 99"),
    ],
    ids=["corrupt", "missing", "newer"],
)
def test_an_unusable_model_gives_way_to_the_last_good_one(shop, damage, fault):
    shop.publish("tea")
    shop.serves("tea")
    shop.publish("bike" if "damaged" in fault else "garden")
    (version,) = shop.sql("SELECT max(id) FROM recommender_modelversion")
    shop.sql(damage.format(version))
    web = shop.start_web("--workers=1")

    eventually(lambda: shop.visitor(web).ranges() == {"tea"}, 30)

    owner, _ = signed_in(shop, "owner")
    assert fault in owner.get("/admin/recommender/run/").text
    web.kill()


@pytest.mark.parametrize(("fault", "order"), [("tables_locked", 101), ("tables_missing", 102)])
def test_without_our_tables_the_shop_sells_and_the_order_is_recovered(shop, fault, order):
    visitor, person = signed_in(shop, fault)

    with getattr(shop, fault)():
        assert len(visitor.widgets("/products/tea-1/")) == 2
        assert visitor.post(f"/checkout/{order}/", data={"sku": "tea-1"}).text == "Thank you"
        with shop.web.down():  # so that no worker can write it from memory
            pass
        assert shop.visitor().get("/products/tea-2/").ok
    assert shop.count("event", '"order" = %s', str(order)) == 0
    shop.publish("tea")

    assert shop.sql('SELECT person FROM recommender_event WHERE "order" = %s', str(order)) == [person]


def test_too_many_requests_get_the_fallback_and_a_few_do_not(shop):
    shop.serves(shop.folder.joinpath("range").read_text())
    # Newcomers who have viewed the same products share one answer, so each begins with another.
    first_products = iter([f"{name}-{number}" for name in ("garden", "bike") for number in range(10)])

    def browse(times):
        """Every request holds a list. Quick pages in between would let the queue drain, round after round."""
        visitor = shop.visitor()
        visitor.ranges(f"/products/{next(first_products)}/")
        for number in range(times):
            visitor.ranges(f"/products/tea-{number}/")

    def shed_lists():
        return sum(count for (_, fallback), count in shop.list_sources().items() if fallback == "busy")

    with shop.drill("slow"), ThreadPoolExecutor(16) as pool:
        browse(10)
        assert shed_lists() == 0
        list(pool.map(browse, [6] * 16))
        shed = shed_lists()
        assert shed > 10
        browse(5)
        assert shed_lists() == shed


def test_models_are_published_under_load_and_served_within_five_seconds(shop):
    shop.publish("tea")
    shop.serves("tea")
    done, lists = Event(), []

    def browse():
        visitor = shop.visitor()
        while not done.is_set():
            lists.append((monotonic(), visitor.ranges("/products/paint-9/")))

    with ThreadPoolExecutor(2) as pool:
        visitors = [pool.submit(browse) for _ in range(2)]
        try:
            for name in ("garden", "tea", "bike"):
                shop.publish(name)
            deadline = monotonic() + 5
            eventually(lambda: lists[-1][0] > deadline + 0.5, 30)
        finally:
            done.set()
            for visitor in visitors:
                visitor.result()

    assert all(len(ranges) == 1 for _, ranges in lists)
    assert {name for asked, ranges in lists if asked > deadline for name in ranges} == {"bike"}


def test_a_task_that_is_delivered_twice_happens_once(shop):
    fits = len(shop.fits())
    with shop.drill("hold"):
        run = shop.start_training("drill")
        send(shop, "run", run)
        eventually(lambda: shop.fits()[fits:])
        (version,) = shop.sql("SELECT id FROM recommender_modelversion WHERE run_id = %s", run)
        received = shop.worker.log.count("] received")
        send(shop, "train_version", version)
        send(shop, "run", run)
        eventually(lambda: shop.worker.log.count("] received") >= received + 2)
        sleep(0.5)

    assert shop.ended(run)["status"] == "succeeded"
    assert len(shop.fits()) == fits + 1


def test_an_order_that_arrives_twice_at_once_is_stored_once(shop):
    together = Barrier(2)

    def report(order):
        together.wait()
        shop.visitor().post("/act/purchase/tea-1/", data={"order": f"twice-{order}"})

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(report, sorted([*range(20)] * 2)))

    assert shop.count("event", "starts_with(\"order\", 'twice-')") == 20
