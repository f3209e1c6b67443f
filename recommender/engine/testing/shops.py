"""Small synthetic shops, the same for the same seed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from recommender.engine.data import Dataset, Events, Product, Review, Traits
from recommender.engine.terms import DAY, Kind, Route

NOW = 1_750_000_000.0
TASTES = {
    "Tea": ("teapot", "infuser", "kettle", "caddy"),
    "Garden": ("trowel", "planter", "rake", "hose"),
    "Cycling": ("helmet", "pump", "pannier", "saddle"),
    "Baking": ("whisk", "tin", "sieve", "apron"),
    "Camping": ("tent", "lantern", "stove", "hammock"),
    "Drawing": ("pencil", "sketchbook", "easel", "charcoal"),
}
_COLOURS = ("Red", "Green", "Blue", "Black", "White")
_PER_TASTE = 20


def taste_of(product: Any) -> Any:
    """Returns which of the tastes a product of `sample_shop`, or each of an array of them, belongs to."""
    return product % len(TASTES)


def sample_shop(seed: int = 0, customers: int = 240, kinds: Collection[Kind] = tuple(Kind)) -> Dataset:
    """Returns 120 products and 90 days of events. Customer n favours taste n % 6, and rates others low."""
    random = np.random.default_rng(seed)
    rows = []
    for customer in range(customers):
        rows += [row for row in _visits(customer, random) if row["kind"] in kinds]
    rows.sort(key=lambda row: row["time"])
    products = [_product(position) for position in range(_PER_TASTE * len(TASTES))]

    columns = defaultdict(list)
    reviews = []
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
        if row["rating"] == 5:
            text = f"A sturdy {products[row['product']].title}, good for the price."
            reviews.append(Review(row["product"], row["time"], text))

    traits: dict[int, Traits] = {}
    for customer in range(0, customers, 5):
        traits[customer] = {"region": "NESW"[customer % 4], "age": 20.0 + taste_of(customer) * 8}
    return Dataset(products, Events.of(**columns), NOW, reviews, traits)


def shop_of(
    customers: Sequence[Sequence[int] | Mapping[int, float]], products: Sequence[Product] = ()
) -> Dataset:
    """Returns a shop in which each customer is one order of products, or a dict of ratings by product."""
    rows = []
    for number, own in enumerate(customers):
        ratings = own if isinstance(own, Mapping) else {}
        rows += [(number, position, ratings.get(position, np.nan)) for position in own]
    customer, product, rating = map(np.array, zip(*rows, strict=True))
    events = Events.of(
        product=product,
        kind=np.where(np.isnan(rating), Kind.PURCHASE, Kind.RATING),
        time=NOW - len(customers) + customer,
        rating=rating,
        customer=customer,
        order=np.where(np.isnan(rating), customer, -1),
    )
    return Dataset(products or [Product(f"p{n}") for n in range(product.max() + 1)], events, NOW)


def _product(position: int) -> Product:
    taste, nouns = list(TASTES.items())[taste_of(position)]
    number = position // len(TASTES)
    title = f"{_COLOURS[number % len(_COLOURS)]} {nouns[number % len(nouns)]}"
    text = f"<p>For everyone who loves {taste.lower()}. Weighs {100 + position} g.</p>"
    return Product(f"p{position}", title, text, f"{taste} Co {number % 2}", ("Leisure", taste), 5.0 + number)


def _visits(customer: int, random: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Yields the events of a few visits. A keen view is longer, often searched for, and ends in a sale."""
    starts = NOW - DAY - random.uniform(0, 89 * DAY, random.integers(1, 6))
    for visit, start in enumerate(starts):
        for step in range(random.integers(2, 7)):
            taste = taste_of(customer) if random.random() < 0.85 else random.integers(len(TASTES))
            product = int(_PER_TASTE * random.random() ** 1.7) * len(TASTES) + taste
            row = {"customer": customer, "product": product, "time": start + 60 * step}
            row |= {"order": -1, "rating": np.nan, "seconds": 0, "route": Route.UNKNOWN}
            keen = random.random() < 0.6
            route = Route.SEARCH if random.random() < (0.6 if keen else 0.2) else Route.BROWSING
            yield row | {"kind": Kind.VIEW, "seconds": random.gamma(3, 20 if keen else 4), "route": route}
            if keen:
                yield row | {"kind": Kind.CART if random.random() < 0.9 else Kind.WISHLIST}
                yield row | {"kind": Kind.PURCHASE, "time": start + 600, "order": customer * 5 + visit}
            if keen and random.random() < 0.5:
                rating = random.integers(4, 6) if taste == taste_of(customer) else random.integers(1, 4)
                yield row | {"kind": Kind.RATING, "time": start + DAY, "rating": rating}
