"""Each fault lasts for as long as its `with` block."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_hex
from time import sleep

from tests.production.shop import RANGES, Shop
from tests.waiting import eventually

WEB_KILLED = "web server killed"


@contextmanager
def retraining(shop: Shop) -> Iterator[None]:
    (shop.folder / "range").write_text(RANGES[len(shop.fits()) % len(RANGES)])
    run = shop.start_training()
    yield
    assert (ended := shop.ended(run))["status"] == "succeeded", ended


@contextmanager
def killed_trainer(shop: Shop) -> Iterator[None]:
    fits = len(shop.fits())
    with shop.drill("hold"):
        run = shop.start_training("drill")
        os.kill(eventually(lambda: shop.fits()[fits:])[0], signal.SIGKILL)
    yield
    assert shop.ended(run)["status"] == "failed"


@contextmanager
def full_disk(shop: Shop) -> Iterator[None]:
    trainer = shop.start_trainer_without_room()
    yield
    trainer.popen.wait()


@contextmanager
def corrupt_model(shop: Shop) -> Iterator[None]:
    """A newer drill appears, whose manifest does not match its name."""
    manifest = f"{token_hex(16)}.json"
    same = "run_id, config_key, algorithm, settings, status, message, notes, seconds, format"
    same += ", last_event, last_rating"
    (version,) = shop.sql(
        f"INSERT INTO recommender_modelversion ({same}, fault, manifest) SELECT {same}, '', %s"
        " FROM recommender_modelversion WHERE config_key = 'drill' AND status = 'published'"
        " LIMIT 1 RETURNING id",
        manifest,
    )
    shop.sql(
        "INSERT INTO recommender_chunk (name, index, data) VALUES (%s, 0, '?')", f"model-{version}-{manifest}"
    )
    shop.sql("UPDATE recommender_preferences SET revision = gen_random_uuid()")
    yield
    eventually(lambda: shop.count("modelversion", "id = %s AND fault <> ''", version), 30)


@contextmanager
def restarted_web_workers(shop: Shop) -> Iterator[None]:
    shop.web.popen.send_signal(signal.SIGHUP)
    yield


@contextmanager
def reload_with_tables_locked(shop: Shop) -> Iterator[None]:
    """The workers that could not store what they tracked are replaced before the tables are free."""
    with shop.tables_locked():
        yield
        exits = shop.web.log.count("Worker exiting")
        shop.web.popen.send_signal(signal.SIGHUP)
        eventually(lambda: shop.web.log.count("Worker exiting") >= exits + 2)


@contextmanager
def killed_web_server(shop: Shop) -> Iterator[None]:
    """One kill comes while the tables are locked, and one in normal trade."""
    with shop.tables_locked():
        yield
        with shop.web.down():
            pass
    sleep(3)
    with shop.web.down():
        pass
    shop.visitor().get("/")
    sleep(1)  # so that no request that met the kill ends in the next phase


@contextmanager
def killed_training_after_upgrade(shop: Shop) -> Iterator[None]:
    """The drill's models become those of an older release, and the training that replaces them is killed."""
    fits = len(shop.fits())
    with shop.drill("hold"):
        shop.sql("UPDATE recommender_modelversion SET format = format - 1 WHERE config_key = 'drill'")
        shop.sql("UPDATE recommender_preferences SET revision = gen_random_uuid()")
        os.kill(eventually(lambda: shop.fits()[fits:])[0], signal.SIGKILL)
    yield
    trained_again = "config_key = 'drill' AND status = 'published' AND format = %s"
    (current_format,) = shop.sql("SELECT max(format) FROM recommender_modelversion")
    eventually(lambda: shop.count("modelversion", trained_again, current_format))


FAULTS = {
    "retraining": retraining,
    "Redis hangs": lambda shop: shop.redis.frozen(),
    "trainer killed": killed_trainer,
    "tables locked": Shop.tables_locked,
    "Redis down": lambda shop: shop.redis.down(),
    "model corrupt": corrupt_model,
    "tables missing": Shop.tables_missing,
    "scoring too slow": lambda shop: shop.drill("slow"),
    "disk full": full_disk,
    "web workers restart": restarted_web_workers,
    "reload with tables locked": reload_with_tables_locked,
    WEB_KILLED: killed_web_server,
    "upgrade, training killed": killed_training_after_upgrade,
}
