"""Trains each method as a shop would, validation included, and asks it for each returning customer's list.

python -m benchmarks.methods.training DATA/giftware [--purpose for-you] [--times 10] [--algorithm NAME ...]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.methods import alone
from benchmarks.shops import read_shop
from recommender.engine.algorithms import BUILT_IN, built_in
from recommender.engine.algorithms.base import Algorithm
from recommender.engine.algorithms.trending import Trending
from recommender.engine.data import Dataset
from recommender.engine.evaluation.lists import timed_lists
from recommender.engine.evaluation.metrics import accuracy, standard_error
from recommender.engine.evaluation.splits import Split
from recommender.engine.fitting import fit_and_validate
from recommender.engine.terms import DAY, Purpose

HELD_OUT_DAYS = 30
MAX_QUERIES = 2000


def multiplied(data: Dataset, times: int) -> Dataset:
    """Synthetic copies of each customer, with a third of their lines for other products of that time."""
    random, size = np.random.default_rng(0), len(data.events)
    rows, copy = np.repeat(np.arange(size), times), np.tile(np.arange(times, dtype=np.int32), size)
    events = data.events[rows]
    nearby = (rows + random.integers(-5000, 5000, len(rows))).clip(0, size - 1)
    product = np.where(random.random(len(rows)) < 1 / 3, data.events.product[nearby], events.product)
    order = np.where(events.order < 0, -1, events.order * times + copy)
    return replace(
        data, events=replace(events, product=product, customer=events.customer * times + copy, order=order)
    )


def measure(algorithm: Algorithm, data: Dataset, purpose: Purpose, times: int) -> str:
    split = Split(multiplied(data, times) if times > 1 else data, data.now - HELD_OUT_DAYS * DAY)
    started = process_time()
    model, notes = fit_and_validate(algorithm, split.past)
    seconds = process_time() - started
    window = notes.get("window_days", 0)

    tests = [test for test in split.queries(purpose, MAX_QUERIES) if test.returning]
    lists, milliseconds = timed_lists(model, tests)
    ndcg = accuracy(lists, [test.wanted for test in tests], 10)["ndcg"]
    is_cold = np.bincount(split.past.events.product, minlength=len(data.products)) == 0
    lists_with_cold = sum(is_cold[products].any() for products in lists)
    return (
        f"NDCG@10 {ndcg.mean():.3f} ± {standard_error(ndcg):.3f}, window {window:g} days, "
        f"{lists_with_cold} of {len(lists)} lists with a product that had no event, "
        f"training {seconds:.1f} s of CPU, a list {milliseconds:.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    parser.add_argument("--purpose", type=Purpose, default=Purpose.DISCOVER)
    parser.add_argument("--times", type=int, default=1, help="multiply the customers")
    parser.add_argument("--algorithm", nargs="+", choices=BUILT_IN)
    options = parser.parse_args()
    names = options.algorithm or [name for name in BUILT_IN if name not in ("auto", "buy-again")]
    algorithms = {name: built_in(name)() for name in names}
    if "trending" in algorithms:
        algorithms["all-time best sellers"] = Trending(half_life_days=36_500)
    data = read_shop(options.shop)
    for name, algorithm in algorithms.items():
        print(f"{name}: {alone(measure, algorithm, data, options.purpose, options.times)}", flush=True)


if __name__ == "__main__":
    main()
