"""What `rank` costs beside a `for-you` list: `python -m benchmarks.ranking`.

It runs in the trained demo shop that SHOP_DEMO_HOME and DATABASE_URL name, which needs 1,000 products.
"""

import os
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from time import process_time

import django

PAGE = 24
PEOPLE = 200
SIZES = (1000, 10_000, 50_000, 100_000)


def medians(calls: Mapping[str, Callable[[str], object]], people: Sequence[str]) -> dict[str, float]:
    """Returns each call's median CPU time in milliseconds, which a busy machine disturbs least."""
    taken = defaultdict(list)
    for person in people:
        for name, call in calls.items():
            started = process_time()
            call(person)
            taken[name].append(1000 * (process_time() - started))
    return {name: median(times) for name, times in taken.items()}


def beside_a_list() -> None:
    """Each customer is new to the worker, so no answer is remembered."""
    from django.core.paginator import Paginator

    from benchmarks.speed.lists import customers
    from recommender.models import SavedRanking
    from recommender.serving import rank, recommend
    from shop_demo.models import Product

    products = Product.objects.filter(parent=None).order_by("pk")
    department = products.filter(pk__lte=products[999].pk)

    def shops_own_queries(person: str) -> None:
        keys = list(department.values_list("pk", flat=True))
        list(department.filter(pk__in=keys[:PAGE]))

    def page(person: str, number: int) -> None:
        Paginator(rank(department, customer=person), PAGE).page(number)

    SavedRanking.objects.all().delete()
    calls = {
        "for-you": lambda person: recommend("for-you", customer=person),
        "own queries": shops_own_queries,
        "first page": lambda person: page(person, 1),
        "second page": lambda person: page(person, 2),
        "third page": lambda person: page(person, 3),
    }
    people = customers(PEOPLE + 20)
    medians(calls, people[:20])
    times = medians(calls, people[20:])
    print(
        f"A for-you list: {times['for-you']:.2f} ms. The shop's own queries: {times['own queries']:.2f} ms."
    )
    for name in ("first page", "second page", "third page"):
        extra = times[name] - times["own queries"]
        print(f"The {name} of 1,000 products: {extra:.2f} ms more, {extra / times['for-you']:.2f} lists")


def by_size() -> None:
    """Lists of primary keys. Where the shop has too few products, made-up keys stand in."""
    from benchmarks.speed.lists import customers
    from recommender.models import SavedRanking
    from recommender.serving import rank
    from shop_demo.models import Product

    known = list(Product.objects.values_list("pk", flat=True))
    keys = known + list(range(max(known) + 1, max(known) + max(SIZES)))
    people = customers(9)
    for size in SIZES:
        SavedRanking.objects.all().delete()
        listed = random.Random(0).sample(keys[:size], size)
        times = medians({"page": lambda person, listed=listed: rank(listed, customer=person)[:PAGE]}, people)
        print(f"{size:,} keys: {times['page']:.1f} ms")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop_demo.settings")
    django.setup()
    beside_a_list()
    by_size()
