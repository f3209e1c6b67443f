"""Each paper's own experiment, on the nearest public data.

python -m benchmarks.papers DATA [--paper NAME ...]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.shops import random_split, read_shop
from recommender.engine.algorithms import built_in
from recommender.engine.algorithms.clickstream import Clickstream
from recommender.engine.evaluation.lists import ListEvaluator
from recommender.engine.evaluation.metrics import accuracy, rating_accuracy
from recommender.engine.evaluation.ratings import RatingEvaluator
from recommender.engine.evaluation.splits import Split
from recommender.engine.evaluation.staleness import staleness
from recommender.engine.interactions import histories
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import Purpose

Rows = Iterator[tuple[str, object]]


def ordered_clustering(folder: Path) -> Rows:
    """Five 80/20 splits. A rating that a method cannot predict counts as "not above 3"."""
    data = read_shop(folder / "toys")
    events = data.events
    events = events[(np.bincount(events.customer)[events.customer] >= 15)]
    events = events[(np.bincount(events.product)[events.product] >= 10)]
    yield (
        "kept",
        {
            "ratings": len(events),
            "customers": len(set(events.customer)),
            "products": len(set(events.product)),
        },
    )
    runs = defaultdict(list)
    for seed in range(5):
        test = RatingEvaluator.of(*random_split(replace(data, events=events), 0.2, seed))
        runs["always positive"].append(test.baselines()["always positive"])
        for name in ("ordered-clustering", "kmeans-users", "hierarchical-users"):
            scorer = built_in(name)().fit(test.known)
            predicted = test.predict(scorer)
            strict = rating_accuracy(test.test.rating, np.nan_to_num(predicted.rating), 0.5)
            runs[name].append(
                test.measure(predicted) | scorer.notes() | _only(strict, "precision", "recall", "f")
            )
    for name, figures in runs.items():
        yield name, {key: round(float(np.mean([run[key] for run in figures])), 3) for key in figures[0]}


def clickstream(folder: Path) -> Rows:
    """70/30. Tmall's products are brands, so each is its own."""
    data = read_shop(folder / "tmall")
    known, hidden = random_split(
        replace(data, products=[replace(one, brand=one.key) for one in data.products]), 0.3
    )
    customers = np.intersect1d(known.events.customer, hidden.customer)
    queries = [Query(Purpose.DISCOVER, data.now, own, count=20) for own in histories(known.events, customers)]
    wanted = [np.unique(own.product) for own in histories(hidden, customers)]
    for measure in Clickstream.settings()["measure"].choices:
        model = Model.fit(Clickstream(measure=measure), known)
        for leaders, neighbours in product([model.scorer.clusters, None], [5, 7, 10]):
            variant = replace(
                model, scorer=replace(model.scorer, clusters=leaders, neighbour_count=neighbours)
            )
            lists = [scores.product for scores in variant.rank(queries)]
            f1 = {n: round(float(accuracy(lists, wanted, n)["f1"].mean()), 3) for n in (5, 10, 15, 20)}
            yield f"{measure}, k = {neighbours}, {'clustered' if leaders else 'not clustered'}", f1
    yield "notes", model.scorer.notes()


def naive_bayes(folder: Path) -> Rows:
    result = staleness(read_shop(folder / "giftware"))
    for number, third in enumerate(result["thirds"], 1):
        yield f"{number}/3", _only(third, "events", "cases", "age_days", "loss")
        yield from third["arms"].items()
    yield "advice", result["advice"]


def keyword_hybrid(folder: Path) -> Rows:
    """The latest fifth is held out, reviews included. Item CF is the paper's plain cosine."""
    split = Split.latest(read_shop(folder / "instruments"), 0.2)
    cases = [case for case in split.queries(Purpose.DISCOVER, 2000, 8) if case.returning]
    judge, plain = ListEvaluator.of(split.past), {"weighted": False}
    for name, settings in [
        ("item-cf", plain),
        ("content", {}),
        ("weighted-hybrid", plain),
        ("weighted-hybrid", plain | {"share": 0.8}),
        ("meta-hybrid", plain),
    ]:
        model = Model.fit(built_in(name)(**settings), split.past)
        for count, figures in judge.measure(model, cases, [3, 8])["at"].items():
            yield (
                f"{name} {settings} at {count}",
                _only(figures, "cases", "precision", "recall", "novelty", "diversity"),
            )


def kmeans_xgboost(folder: Path) -> Rows:
    for shop in ("instruments", "toys"):
        test = RatingEvaluator.of(*random_split(read_shop(folder / shop), 0.2))
        yield shop, test.measure(test.predict(built_in("kmeans-xgboost")().fit(test.known)))
        yield from test.baselines().items()


def _only(figures: dict, *names: str) -> dict:
    return {name: figures[name] for name in names}


PAPERS = {
    one.__name__: one
    for one in (ordered_clustering, clickstream, naive_bayes, keyword_hybrid, kmeans_xgboost)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds toys, instruments, tmall and giftware")
    parser.add_argument("--paper", nargs="+", choices=PAPERS, default=list(PAPERS))
    options = parser.parse_args()
    for paper in options.paper:
        print(f"== {paper}")
        for name, figures in PAPERS[paper](options.data):
            print(f"{name}: {figures}", flush=True)


if __name__ == "__main__":
    main()
