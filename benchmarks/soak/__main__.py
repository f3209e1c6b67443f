"""DATABASE_URL=postgres://... python -m benchmarks.soak

It makes its own database on that server, and starts Redis, PgBouncer, gunicorn, a Celery worker and beat.
The shop routes reads to a replica that never catches up, gives Celery tasks one second, and has no
`Catalog.purchases` from which a lost order could be read again.
"""

import os
import sys
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from time import monotonic, sleep

import numpy as np

from benchmarks.soak.faults import FAULTS
from benchmarks.soak.traffic import Ledger, browse
from recommender.engine.terms import Kind
from tests.production.shop import Shop

CALM = "no fault"


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--visitors", type=int, default=8, help="at a time; each opens a page a second at most"
    )
    parser.add_argument("--logs", type=Path, help="a new folder in which to keep the processes' logs")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.logs or Path(stack.enter_context(TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        shop = Shop(stack, folder.resolve(), os.environ["DATABASE_URL"])
        key = shop.manage("recommender_api_key", "owner", "--grant=act_for_customers").succeeds().split()[-1]
        shop.environment["CATALOG"] = "tests.production.site.catalog.CatalogWithoutPurchases"
        shop.environment["TASK_TIME_LIMIT"] = "1"
        shop.use_replica()
        shop.use_pgbouncer()
        shop.redis, shop.worker, shop.web = shop.start_redis(), shop.start_worker(), shop.start_web()
        shop.celery("beat", f"--schedule={shop.folder / 'beat'}")
        shop.publish("tea")
        shop.serves("tea")
        ledger = load(shop, key, options.visitors, options.minutes * 60)
        shop.visitor().get("/products/tea-1/")  # any tracked request stores what still waits on disk
        print_latency(ledger)
        return int(not audit(shop, ledger))


def load(shop: Shop, key: str, visitors: int, seconds: float) -> Ledger:
    ledger, done, end = Ledger(CALM), Event(), monotonic() + seconds
    spell = min(10, seconds / len(FAULTS) / 2)
    with ThreadPoolExecutor(visitors) as pool:
        browsing = [pool.submit(browse, shop, ledger, key, 1, done, seed) for seed in range(visitors)]
        try:
            for turn, (name, fault) in enumerate(cycle(FAULTS.items())):
                sleep(spell)
                if turn >= len(FAULTS) and monotonic() > end:
                    break
                ledger.phase = name
                with fault(shop):
                    sleep(spell)
                ledger.phase = CALM
        finally:
            done.set()
    for visitor in browsing:
        visitor.result()
    print(f"{turn} faults in {seconds + monotonic() - end:.0f} s\n")
    return ledger


def print_latency(ledger: Ledger) -> None:
    kinds = "page", "widgets", "API"
    print(f"| Median / p99, ms | {' | '.join(kinds)} |\n|---|---|---|---|")
    for phase in (CALM, *FAULTS):
        figures = (np.percentile(ledger.seconds[phase, kind] or [np.nan], [50, 99]) * 1000 for kind in kinds)
        print(f"| {phase} | {' | '.join(f'{median:.0f} / {high:.0f}' for median, high in figures)} |")


def audit(shop: Shop, ledger: Ledger) -> bool:
    events = Counter(shop.sql("SELECT person FROM recommender_event WHERE starts_with(person, 'api-')"))
    orders = Counter(shop.sql('SELECT "order" FROM recommender_event'))
    # These include the orders whose confirmation never reached the customer.
    placed = {*ledger.orders, *shop.sql('SELECT "order"::text FROM shop_orderline')}
    viewed = shop.sql(
        "SELECT ARRAY[person::text, sku::text] FROM recommender_event"
        " JOIN shop_product ON shop_product.id::text = product WHERE kind = %s",
        Kind.VIEW.value,
    )
    views = Counter(map(tuple, viewed))
    runs = Counter(shop.sql("SELECT status FROM recommender_run"))
    sources = shop.list_sources()
    print(f"\n{len(ledger.statuses)} requests, by status: {dict(Counter(ledger.statuses))}")
    print(f"{ledger.cut_off} more were cut off by killing the web server")
    print(f"{len(set(ledger.acknowledged))} acknowledged API events, {len(placed)} orders")
    print(f"{len(ledger.views)} product pages; runs: {dict(runs)}; lists: {dict(sources)}\n")
    wrongs = {
        "5xx or no answer": sum(not 200 <= status < 500 for status in ledger.statuses),
        "acknowledged events lost": len(set(ledger.acknowledged) - events.keys()),
        "events stored twice": sum(times > 1 for times in events.values()),
        "orders not stored exactly once": sum(orders[order] != 1 for order in placed),
        "page views lost": len(set(ledger.views) - views.keys()),
        "page views stored twice": sum(times > 1 for times in views.values()),
    }
    for wrong, number in wrongs.items():
        print(f"{wrong}: {number}")
    return not any(wrongs.values())


if __name__ == "__main__":
    sys.exit(main())
