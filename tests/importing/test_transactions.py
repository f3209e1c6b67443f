"""An import beside a running shop, and one that is killed."""

import os
import signal
import sqlite3
from threading import Thread, Timer
from time import sleep

import pytest
from django.db import connection

from recommender.importing import clean_up, import_file, storing
from recommender.importing.storing import transactions
from recommender.models import Import
from tests.importing.stored import HEADER, lines, ratings

pytestmark = pytest.mark.django_db(transaction=True)

TRIES = 4
VIEWS = HEADER + "".join(f"a,tea-{n},view,2024-01-01\n" for n in range(6))


@pytest.fixture(autouse=True)
def _short_chunks(monkeypatch):
    monkeypatch.setattr(storing, "LINES_PER_STEP", 2)
    monkeypatch.setattr(transactions, "FIRST_CHUNK_SECONDS", 0)
    monkeypatch.setattr(transactions, "CHUNK_SECONDS", 0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Needs fork.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_import_is_taken_back(load, save):
    load("customer_id,product_id,timestamp,rating\nb,tea-1,2024-01-01,2\n")
    path = save(VIEWS.replace("price", "rating") + "b,tea-1,rating,2024-02-01,,,5\n")
    connection.close()
    if not (child := os.fork()):
        try:
            import_file(path, keep_skips=lambda *skips: os.kill(os.getpid(), signal.SIGKILL))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert len(lines()) == (6 if connection.vendor == "sqlite" else 0)
    clean_up()
    assert (lines(), ratings()) == ([], ["b tea-1 2"])
    assert Import.objects.first().status == Import.Status.FAILED
    assert import_file(path).added == {"view": 6, "rating": 1}


def test_the_shop_can_write_between_chunks(products, save, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite has one lock for all writers.")
    seen = []

    def check_out(seconds):
        shop = sqlite3.connect(connection.settings_dict["NAME"], timeout=0)
        shop.execute("BEGIN IMMEDIATE")
        seen.extend(shop.execute("SELECT count(*) FROM recommender_event").fetchone())
        shop.close()

    monkeypatch.setattr(transactions, "sleep", check_out)
    import_file(save(VIEWS))
    assert seen == [2, 4, 6]


def test_a_shop_transaction_that_reads_and_then_writes_does_not_fail(products, save):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite has one lock for all writers.")
    shop = sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None, check_same_thread=False)
    errors = []

    def finish_checkout():
        # One try may meet the instant in which the import asks for the lock. An import that held it
        # while it waited would fail them all.
        for _ in range(TRIES):
            try:
                shop.execute("UPDATE auth_user SET is_active = 1")
                shop.execute("COMMIT")
                break
            except sqlite3.OperationalError as error:
                errors.append(error)
                sleep(0.033)
        shop.close()

    checkout = Timer(0.305, finish_checkout)

    def begin_checkout(share, step):
        if step == "Storing" and checkout.ident is None:
            shop.execute("BEGIN")
            shop.execute("SELECT * FROM auth_user").fetchall()
            checkout.start()

    import_file(save(VIEWS), progress=begin_checkout)
    checkout.join()
    assert len(errors) < TRIES
    assert len(lines()) == 6


def test_two_imports_at_once_add_each_row_once(products, save):
    path, added = save(VIEWS), []

    def run():
        added.append(import_file(path).total_added)
        connection.close()

    threads = [Thread(target=run) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (sorted(added), len(lines())) == ([0, 6], 6)
