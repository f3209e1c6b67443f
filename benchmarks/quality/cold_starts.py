"""NDCG@10 for a guest with one view, and for a product that the model has never seen, beside best sellers.

python -m benchmarks.quality.cold_starts DATA/SHOP ...

The latest tenth of the events is held out, and a random twentieth of the products is hidden from training.
Each case gives one product of a customer's held-out events, and wants their others.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.shops import read_shop
from recommender.engine.algorithms.auto import Auto
from recommender.engine.data import Dataset, History, Product
from recommender.engine.evaluation.metrics import accuracy, summary
from recommender.engine.evaluation.splits import Split
from recommender.engine.interactions import histories
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DEFAULT_DIVERSITY, Kind, Purpose

Case = tuple[Product, list[str]]


def fit_on_first(split: Split, known: int) -> Model:
    past = split.past
    events = past.events[past.events.product < known]
    return Model.fit(Auto(), Dataset(past.products[:known], events, past.now))


def cases(split: Split, given: range) -> list[Case]:
    liked, products, found = split.future[split.future.shows_interest], split.data.products, []
    for events in histories(liked, np.unique(liked.customer)):
        own = np.random.default_rng(len(found)).permutation(np.unique(events.product)).tolist()
        if len(own) > 1 and (first := next((one for one in own if one in given), None)) is not None:
            found.append((products[first], [products[one].key for one in own if one != first]))
    return found


def ndcg(model: Model, queries: list[Query], asked: list[Case]) -> dict[str, float]:
    lists = [[suggestion.key for suggestion in answer] for answer in model.suggest(queries)]
    return summary(accuracy(lists, [wanted for _, wanted in asked], 10)["ndcg"])


def report(folder: Path) -> None:
    split = Split.latest(read_shop(folder), 0.1)
    size = len(split.data.products)
    known = size - size // 20
    model = fit_on_first(split, known)
    query = partial(model.query, now=split.cut, diversity=DEFAULT_DIVERSITY)
    blank = query(Purpose.DISCOVER)
    view = partial(query, Purpose.DISCOVER, history=History.of(product=[0], kind=Kind.VIEW, time=split.cut))
    described = {product.key: product for product in split.data.products}
    page = partial(query, Purpose.COMPLEMENTS, describe=lambda _: described)
    guests, arrivals = cases(split, range(known)), cases(split, range(known, size))
    for name, asked, queries in [
        ("one view", guests, [view(history_keys=[one.key]) for one, _ in guests]),
        ("new product", arrivals, [page(context=[one.key]) for one, _ in arrivals]),
    ]:
        plain = ndcg(model, [blank] * len(asked), asked)
        print(f"{folder.name}, {name}: {ndcg(model, queries, asked)}; best sellers {plain}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", nargs="+", type=Path)
    for shop in parser.parse_args().shop:
        report(shop)
