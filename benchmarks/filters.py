"""Times `auto`'s filtered lists against unfiltered ones, in a synthetic shop of 200,000 products.

Run it with `python -m benchmarks.filters`. It times the engine alone, without loading the live products.
"""

from statistics import median
from time import process_time

import numpy as np

from recommender.engine.algorithms.auto import Auto
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.filters import NO_FILTER, Between, OneOf, ProductFilter
from recommender.engine.model import Model
from recommender.engine.terms import DAY, Kind, Purpose
from recommender.engine.testing import NOW
from recommender.engine.threads import limit_threads

PRODUCTS = 200_000
EVENTS = 30_000
CATEGORY_SIZE = 100
COUNT = 20
FILTERS = {
    "none": NO_FILTER,
    "1 in 1,000": ProductFilter((OneOf("fits", frozenset(["7"])),)),
    "1 in 2, by price": ProductFilter((Between("price", high=50),)),
}


def synthetic_shop(random: np.random.Generator) -> Dataset:
    products = []
    for number, fits in enumerate(random.permutation(PRODUCTS) % 1000):
        category = f"kind{number // CATEGORY_SIZE}"
        title = f"{category} style{number // 10}"
        attributes = {"fits": str(fits)}
        products.append(
            Product(str(number), title, "", "", [category], number % 100 + 1, attributes=attributes)
        )
    customer = np.arange(EVENTS) // 5
    category_starts = random.integers(PRODUCTS // CATEGORY_SIZE, size=EVENTS)[customer] * CATEGORY_SIZE
    product = category_starts + random.integers(CATEGORY_SIZE, size=EVENTS)
    time = np.linspace(NOW - 90 * DAY, NOW, EVENTS)
    return Dataset(products, Events.of(product=product, customer=customer, order=customer, time=time), NOW)


def main() -> None:
    random = np.random.default_rng(0)
    model = Model.fit(Auto(), synthetic_shop(random))
    history = History.of(product=range(5), kind=Kind.VIEW, time=NOW)
    for purpose in (Purpose.FOR_YOU, Purpose.SIMILAR):
        seconds: dict[str, list[float]] = {name: [] for name in FILTERS}
        shortest = dict.fromkeys(FILTERS, COUNT)
        for _ in range(200):
            viewed = [str(key) for key in random.integers(PRODUCTS, size=5)]
            context = viewed[-1:] if purpose.needs_products else []
            for name in random.permutation(list(FILTERS)):
                start = process_time()
                query = model.query(
                    purpose, NOW, history, viewed, context, product_filter=FILTERS[name], count=COUNT
                )
                (found,) = model.suggest([query])
                seconds[name].append(process_time() - start)
                shortest[name] = min(shortest[name], len(found))
        for name in FILTERS:
            ratio = median(seconds[name]) / median(seconds["none"])
            print(
                f"{purpose}, filter {name}: {ratio:.2f} times, at least {shortest[name]} of {COUNT} products"
            )


if __name__ == "__main__":
    with limit_threads():
        main()
