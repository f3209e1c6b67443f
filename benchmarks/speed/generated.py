"""A synthetic shop of any size, as the two files that the demo loads.

Its events span a year. Popularity and activity have long tails, and customers keep to a few
categories. It is for timing: it says nothing about list quality.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.shop import GENERATED, Size

KINDS = {"view": 0.72, "cart": 0.07, "purchase": 0.19, "rating": 0.02}
SHELF = 100  # products in a category
YEAR = 365 * 86400
EVENTS_PER_VISIT = 4
REGULAR_EVENTS = 400  # the median of a shop with regular customers


def write_files(size: Size, products_file: Path, events_file: Path) -> None:
    random = np.random.default_rng(0)
    products = _products(random, size.products)
    products.to_csv(products_file, index=False)
    _events(random, size, products).to_csv(draft := events_file.with_suffix(".draft"), index=False)
    draft.replace(events_file)


def _products(random: np.random.Generator, size: int) -> pd.DataFrame:
    syllables = [first + second for first in "bdfgklmnprstvz" for second in ("a", "el", "i", "or", "un")]
    words = np.array(["".join(parts) for parts in random.choice(syllables, (20_000, 3))])
    shelf = np.arange(size) // SHELF
    adjective, noun, model = words[random.integers(500, size=size)], words[shelf], random.choice(words, size)
    return pd.DataFrame(
        {
            "product_id": [f"P{number}" for number in range(size)],
            "title": [" ".join(parts).title() for parts in zip(adjective, noun, model, strict=True)],
            "brand": words[-1 - (shelf * 3 + random.integers(8, size=size)) % 3000],
            "category": [f"{words[number // 40]} > {words[number]}" for number in shelf],
            "price": random.lognormal(3, 0.8, size).round(2),
        }
    )


def _long_tail(random: np.random.Generator, choices: int, size: int | tuple, power: float) -> np.ndarray:
    weights = np.arange(1, choices + 1) ** -power
    return random.choice(choices, size, p=weights / weights.sum())


def _visitors(random: np.random.Generator, size: Size) -> np.ndarray:
    """Returns the customer of each visit."""
    everyone = np.arange(size.customers)
    if size.has_regulars:
        visits = random.lognormal(np.log(REGULAR_EVENTS / EVENTS_PER_VISIT), 0.9, size.customers)
        return everyone.repeat(np.ceil(visits).astype(int))
    further_visits = size.customers * 10 // EVENTS_PER_VISIT - size.customers
    return np.concatenate([everyone, _long_tail(random, size.customers, further_visits, 0.55)])


def _events(random: np.random.Generator, shop: Size, products: pd.DataFrame) -> pd.DataFrame:
    visitor = _visitors(random, shop)
    shelves, visits, size = len(products) // SHELF, len(visitor), len(visitor) * EVENTS_PER_VISIT
    favourites = 20 if shop.has_regulars else 3  # categories
    tastes = _long_tail(random, shelves, (shop.customers, favourites), 0.7)
    shelf = tastes[visitor, random.integers(favourites, size=visits)]
    start = pd.Timestamp.now("UTC").timestamp() - 7200 - YEAR * random.random(visits)

    visit = np.concatenate([np.arange(visits), random.integers(visits, size=size - visits)])
    wandered = (shelf[visit] + random.geometric(0.7, size) - 1) % shelves
    product = wandered * SHELF + _long_tail(random, SHELF, size, 0.9)
    kind = random.choice(list(KINDS), size, p=list(KINDS.values()))
    time = (start[visit] + random.integers(1800, size=size)).astype("datetime64[s]")
    bought = kind == "purchase"
    frame = pd.DataFrame(
        {
            "customer_id": visitor[visit],
            "product_id": products.product_id.to_numpy()[product],
            "event": kind,
            "timestamp": np.datetime_as_string(time, timezone="UTC"),
            "order_id": pd.array(visit, "Int64"),
            "quantity": pd.array(random.geometric(0.7, size), "Int64"),
            "price": products.price.to_numpy()[product],
            "rating": pd.array(random.choice([1, 2, 3, 4, 4, 5, 5, 5], size), "Int64"),
        }
    )
    frame.loc[~bought, ["order_id", "quantity", "price"]] = None
    frame.loc[kind != "rating", "rating"] = None
    return frame.iloc[np.argsort(time, kind="stable")]


if __name__ == "__main__":
    write_files(GENERATED[sys.argv[1]], *map(Path, sys.argv[2:]))
