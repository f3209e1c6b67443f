"""Times `recommender_import` against `bulk_create` of the same rows into the same table.

    uv run python -m benchmarks.importing [--rows N]                  # synthetic files
    uv run python -m benchmarks.importing --stored N                  # into a shop with N order lines
    uv run python -m benchmarks.importing --products FILE --events FILE

It runs in an empty demo shop: on SQLite, or in the database that DATABASE_URL names.
"""

import argparse
import csv
import os
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from django.core.management import call_command

PRODUCTS = [f"P{number}" for number in range(5000)]
KINDS = "purchase", "view", "rating"


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float  # of this process, and so without a database server's


@dataclass(frozen=True)
class Comparison:
    rows: int
    ours: Timing
    peer: Timing

    @property
    def speed(self) -> float:
        return self.peer.wall / self.ours.wall

    def __str__(self) -> str:
        return (
            f"{self.rows:,} rows: {self.rows / self.ours.wall:,.0f} a second against bulk_create's "
            f"{self.rows / self.peer.wall:,.0f}, {self.speed:.1f}x "
            f"({self.peer.cpu / self.ours.cpu:.1f}x by CPU time)"
        )


def compare(path: Path) -> Comparison:
    """Imports a file, and takes it back. Then the peer stores the same rows, which it gets ready parsed.

    The peer's fingerprints are those of the import, so that its index is as cheap to write as ours.
    """
    from recommender.core.db import atomic
    from recommender.importing import import_file, undo
    from recommender.models import Event, Import, Rating

    def bulk_create() -> None:
        with atomic():
            for model, rows in stored.items():
                for start in range(0, len(rows), 10_000):
                    objects = [model(None, *row) for row in rows[start : start + 10_000]]
                    model.objects.bulk_create(objects, batch_size=2000)

    ours = _time(lambda: import_file(path))
    batch, stored = Import.objects.first(), {}
    for model in (Event, Rating):
        names = [field.name for field in model._meta.concrete_fields[1:]]
        stored[model] = list(model.objects.filter(batch=batch.pk).order_by("pk").values_list(*names))
    undo(batch)
    peer = _time(bulk_create)
    for model in stored:
        model.objects.filter(batch=batch.pk).delete()
    return Comparison(sum(map(len, stored.values())), ours, peer)


def write_events(path: Path, kind: str, count: int, products: Sequence[str], seed: int = 0) -> Path:
    """A year of synthetic orders of three lines, views or ratings, each at a time of its own."""
    chance, start = random.Random(seed), datetime.now(UTC) - timedelta(days=366)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        extras = {"purchase": ["order_id", "quantity", "price"], "rating": ["rating"], "view": []}[kind]
        writer.writerow(["customer_id", "product_id", "event", "timestamp", *extras])
        for row in range(count):
            if kind != "purchase" or row % 3 == 0:
                customer, when = chance.randrange(count // 10), start + timedelta(days=365 * row / count)
            product = int(len(products) * chance.random() ** 2)
            sale = [
                f"benchmark:{seed * count + row // 3}",
                chance.choice([1, 1, 1, 2, 3]),
                f"{product % 200}.95",
            ]
            cells = {"purchase": sale, "rating": [chance.randint(1, 5)], "view": []}[kind]
            writer.writerow(
                [f"benchmark:{customer}", products[product], kind, f"{when:%Y-%m-%dT%H:%M:%SZ}", *cells]
            )
    return path


def _time(work: Callable[[], object]) -> Timing:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--kind", choices=KINDS, action="append")
    parser.add_argument("--stored", type=int, default=0)
    parser.add_argument("--products", type=Path)
    parser.add_argument("--events", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        os.environ |= {"SHOP_DEMO_HOME": name, "DJANGO_SETTINGS_MODULE": "shop_demo.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        synthetic = Path(name, "products.csv")
        synthetic.write_text("product_id,title\n" + "".join(f"{sku},Product {sku}\n" for sku in PRODUCTS))
        call_command("demo_load_products", options.products or synthetic, verbosity=0)
        if options.stored:
            past = write_events(Path(name, "past.csv"), "purchase", options.stored, PRODUCTS, seed=1000)
            call_command("recommender_import", past, verbosity=0)
        if options.events:
            print(compare(options.events))
        for kind in () if options.events else options.kind or KINDS:
            file = write_events(Path(name, "events.csv"), kind, options.rows, PRODUCTS)
            print(f"synthetic {kind}s,", compare(file))


if __name__ == "__main__":
    main()
