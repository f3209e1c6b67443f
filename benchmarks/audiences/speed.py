"""Times `audience` in a synthetic shop, on SQLite in a temporary folder.

    uv run python -m benchmarks.audiences.speed [--customers 1000000]

The model learns from three order lines a customer. To save time, the database gets only each one's last.
"""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, time

import django
import numpy as np
from django.core.management import call_command
from django.utils import timezone

from recommender.engine.audiences.training import fit_audiences
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.terms import Kind

PRODUCTS = 10_000
CATEGORIES = 20
LINES_PER_CUSTOMER = 3
YEAR = 365 * 86_400


def synthetic_shop(customers: int) -> Dataset:
    """Each customer keeps to one category, in which the low numbers sell best."""
    random = np.random.default_rng(0)
    products = []
    for number in range(PRODUCTS):
        title = " ".join(f"word{word}" for word in random.integers(2000, size=4))
        products.append(Product(str(number + 1), title, categories=[f"Range {number % CATEGORIES}"]))
    customer = random.permutation(np.repeat(np.arange(customers), LINES_PER_CUSTOMER))
    place = (PRODUCTS // CATEGORIES * random.random(len(customer)) ** 3).astype(int)
    now = time()
    times = np.linspace(now - YEAR, now, len(customer))
    events = Events.of(product=place * CATEGORIES + customer % CATEGORIES, customer=customer, time=times)
    return Dataset(products, events, now)


def fill_database(data: Dataset) -> None:
    """Customer n gets the event with the id n + 1."""
    from recommender.core.db import atomic, batched, insert
    from recommender.models import Event
    from shop_demo.models import Product as ShopProduct

    call_command("migrate", verbosity=0)
    ShopProduct.objects.bulk_create(
        ShopProduct(pk=one.key, sku=one.key, title=one.title, price=10) for one in data.products
    )
    last_product = np.zeros(data.customer_count, int)
    last_product[data.events.customer] = data.events.product
    rows = ((f"c{customer:07}", str(product + 1)) for customer, product in enumerate(last_product.tolist()))
    with atomic():
        for batch in batched(rows, 50_000):
            insert(Event, ["person", "product"], batch, kind=Kind.PURCHASE.value)


@contextmanager
def timed(name: str) -> Iterator[None]:
    wall, cpu = perf_counter(), process_time()
    yield
    print(f"{name}: {process_time() - cpu:.2f} s of CPU, {perf_counter() - wall:.2f} s in all", flush=True)


def measure(customers: int) -> None:
    from recommender.models import AudienceVersion, Chunk
    from recommender.serving import audience
    from recommender.store import audiences

    data = synthetic_shop(customers)
    fill_database(data)
    with timed("Training"):
        model = fit_audiences(data, np.ones(customers, bool))
    version = AudienceVersion(trained=timezone.now(), last_event=customers)
    audiences.save(version, audiences.StoredAudiences(model, np.arange(1, customers + 1)))
    print(f"The model is stored in {Chunk.objects.count()} chunks of up to 1 MB.")

    for name, arguments in {
        "A best seller, 500 customers": {"product": 1, "count": 500},
        "A category, 500 customers": {"category": "Range 0", "count": 500},
        "A best seller, 10,000 customers": {"product": 1, "count": 10_000},
    }.items():
        with timed(name):
            members = audience(**arguments)
        assert len(members) == arguments["count"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=1_000_000)
    customers = parser.parse_args().customers
    with TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(SHOP_DEMO_HOME=home, DJANGO_SETTINGS_MODULE="shop_demo.settings")
        django.setup()
        measure(customers)


if __name__ == "__main__":
    main()
