"""Runs each paper's own experiment, on the nearest public data.

python -m benchmarks.papers DATA [--paper NAME ...]
"""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.shops import random_split, read_shop
from recommender.engine.algorithms import built_in
from recommender.engine.algorithms.clickstream import Clickstream
from recommender.engine.algorithms.naive_bayes import NaiveBayes
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.evaluation.lists import ListEvaluator
from recommender.engine.evaluation.metrics import accuracy, hits, rating_accuracy, standard_error
from recommender.engine.evaluation.ratings import RatingEvaluator
from recommender.engine.evaluation.splits import LabelledQuery, Split
from recommender.engine.evaluation.staleness import staleness
from recommender.engine.interactions import Interactions, histories, interests
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, Kind, Purpose

Rows = Iterator[tuple[str, object]]

MIN_CLICKS = 70  # the clickstream paper keeps customers with more than this
DEMO_SCALE = 5  # times the demo's usual customers, so that a few hundred pass that filter


def ordered_clustering(folder: Path) -> Rows:
    """Averages five 80/20 splits. A rating that a method cannot predict counts as "not above 3"."""
    data = read_shop(folder / "toys")
    events = data.events
    events = events[np.bincount(events.customer)[events.customer] >= 15]
    events = events[np.bincount(events.product)[events.product] >= 10]
    yield "kept", {"ratings": len(events), "customers": len(set(events.customer))}

    runs = defaultdict(list)
    for seed in range(5):
        evaluator = RatingEvaluator.of(*random_split(replace(data, events=events), 0.2, seed))
        runs["always positive"].append(evaluator.baselines()["always positive"])
        for name in ("ordered-clustering", "kmeans-users", "hierarchical-users"):
            scorer = built_in(name)().fit(evaluator.known)
            predicted = evaluator.predict(scorer)
            strict = rating_accuracy(evaluator.test.rating, np.nan_to_num(predicted.rating), 0.5)
            figures = evaluator.measure(predicted) | _only(strict, "precision", "recall", "f")
            runs[name].append(figures | scorer.notes())
    for name, figures in runs.items():
        yield name, {key: round(float(np.mean([run[key] for run in figures])), 3) for key in figures[0]}

    split, tests = _last_month(read_shop(folder / "giftware"))
    model = Model.fit(built_in("ordered-clustering")(), split.past)
    erased = replace(model, scorer=replace(model.scorer, is_member=np.zeros_like(model.scorer.is_member)))
    lists, erased_lists = _lists(model, tests), _lists(erased, tests)
    changed = sum(not np.array_equal(*pair) for pair in zip(lists, erased_lists, strict=True))
    yield "giftware lists that change when the clusters are erased", f"{changed} of {len(tests)}"
    yield "NDCG@10 with and without the clusters", (_ndcg(lists, tests), _ndcg(erased_lists, tests))


def clickstream(folder: Path) -> Rows:
    tmall = read_shop(folder / "tmall")
    # Tmall's "products" are brands, and it has no finer level.
    tmall = replace(tmall, products=[replace(product, brand=product.key) for product in tmall.products])
    for name, data in (("tmall", tmall), ("demo (synthetic)", demo_shop())):
        yield "data", name
        yield from _clickstream_experiment(data)


def demo_shop() -> Dataset:
    """Returns the history of the demo's synthetic shoppers, as training reads it from a new database."""
    with tempfile.TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ.update(SHOP_DEMO_HOME=home, DJANGO_SETTINGS_MODULE="shop_demo.settings")
        import django
        from django.core.management import call_command
        from django.db import transaction

        django.setup()
        from recommender.tracking.orders import pull_orders
        from recommender.training.dataset import take_snapshot
        from recommender.training.stored_products import copy_catalog
        from shop_demo.synthetic.history import make_shop

        call_command("migrate", verbosity=0)
        with transaction.atomic():
            make_shop(DEMO_SCALE)
        copy_catalog()
        pull_orders()
        return take_snapshot().data


def _clickstream_experiment(data: Dataset) -> Rows:
    """Splits 70/30, and compares F1 with and without clusters. There is no fallback and no cap on leaders."""
    events = data.events[data.events.kind != Kind.RATING]  # the paper has no ratings
    clicks = np.bincount(events.customer, events.kind == Kind.VIEW)
    known, hidden = random_split(replace(data, events=events[clicks[events.customer] > MIN_CLICKS]), 0.3)
    customers = np.intersect1d(known.events.customer, hidden.customer)
    queries = [Query(Purpose.DISCOVER, data.now, own, count=20) for own in histories(known.events, customers)]
    wanted = [np.unique(own.product) for own in histories(hidden, customers)]
    yield "kept", {"customers": len(customers), "brands": len({product.brand for product in data.products})}

    def lists_of(model: Model, **changes: object) -> list[Ints]:
        variant = replace(model, scorer=replace(model.scorer, **changes))
        return [scores.product for scores in variant.rank(queries)]

    algorithm = Clickstream(fall_back=False, max_leaders=1000)
    for measure in Clickstream.settings()["measure"].choices:
        model = Model.fit(replace(algorithm, measure=measure), known)
        assert model.scorer.notes()["clusters"] < algorithm.max_leaders
        for neighbours in (5, 7, 10):
            clustered = lists_of(model, neighbour_count=neighbours)
            plain = lists_of(model, neighbour_count=neighbours, clusters=None)
            gain = accuracy(clustered, wanted, 20)["f1"] - accuracy(plain, wanted, 20)["f1"]
            figures = {
                "clustered": _pooled_f1(clustered, wanted),
                "not clustered": _pooled_f1(plain, wanted),
                "gain for a customer at 20": _with_interval(gain),
                "empty clustered lists": sum(len(products) == 0 for products in clustered),
            }
            yield f"{measure}, k = {neighbours}", figures
    yield "notes", model.scorer.notes()


def _pooled_f1(lists: list[Ints], wanted: list[Ints]) -> dict[int, float]:
    """Returns F1 by list length, from hits summed over all customers (the paper's equations 6 to 8)."""
    wanted_count = sum(map(len, wanted))
    f1 = {}
    for count in (5, 10, 15, 20):
        hit_count = int(hits(lists, wanted, count).sum())
        f1[count] = round(2 * hit_count / (count * len(lists) + wanted_count), 4)
    return f1


def naive_bayes(folder: Path) -> Rows:
    data = read_shop(folder / "giftware")
    result = staleness(data)
    for number, third in enumerate(result["thirds"], 1):
        yield f"{number}/3", _only(third, "events", "cases", "age_days", "loss")
        yield from third["arms"].items()

    split, tests = _last_month(data)
    lists = {
        "as stored": _lists(Model.fit(NaiveBayes(), split.past), tests),
        "every pair": _dense_bayes_lists(split.past, tests, 50),
        "every pair and the whole history": _dense_bayes_lists(split.past, tests, len(data.products)),
    }
    for name, listed in lists.items():
        yield f"NDCG@10, {name}", _ndcg(listed, tests)


def _dense_bayes_lists(past: Dataset, tests: list[LabelledQuery], history_length: int) -> list[Ints]:
    """Ranks the whole catalogue by the naive Bayes formula, from a dense matrix with nothing pruned."""
    settings = NaiveBayes()
    likes = Interactions.of(past.events).liked.matrix(1.0, len(past.products))
    together = (likes.T @ likes).toarray()
    like_counts = np.maximum(together.diagonal(), 1)
    prior = like_counts / likes.shape[0]
    conditional = (together + settings.smoothing * prior[:, None]) / (like_counts + settings.smoothing)
    log_ratio = np.log(conditional / prior[:, None])  # (h, x)
    lists = []
    for test in tests:
        history, _ = interests(test.query, history_length)
        score = np.log(prior) + settings.strength * log_ratio[history].mean(0)
        score[test.query.history.product] = -np.inf
        lists.append(np.argsort(-score)[:10])
    return lists


def keyword_hybrid(folder: Path) -> Rows:
    for shop in ("instruments", "toys"):
        yield "data", shop
        yield from _hybrid_experiment(read_shop(folder / shop))


def _hybrid_experiment(data: Dataset) -> Rows:
    """Holds out the latest fifth, reviews included. Item CF is the paper's plain cosine."""
    algorithms = {
        "0.95 blend": built_in("weighted-hybrid")(weighted=False),
        "item CF": built_in("item-cf")(weighted=False),
        "content": built_in("content")(),
        "0.8 blend": built_in("weighted-hybrid")(weighted=False, share=0.8),
        "meta-level": built_in("meta-hybrid")(weighted=False),
    }
    split = Split.latest(data, 0.2)
    tests = [test for test in split.queries(Purpose.DISCOVER, 2000, 8) if test.returning]
    wanted = [test.wanted for test in tests]
    evaluator = ListEvaluator.of(split.past)
    lists = {name: _lists(Model.fit(algorithm, split.past), tests) for name, algorithm in algorithms.items()}
    yield "customers", len(tests)

    for count in (3, 8):
        blend_recall = accuracy(lists["0.95 blend"], wanted, count)["recall"]
        for name, listed in lists.items():
            metrics = accuracy(listed, wanted, count)
            variety = evaluator.variety([products[:count] for products in listed], tests)
            figures = {
                "precision": round(float(metrics["precision"].mean()), 4),
                "recall": round(float(metrics["recall"].mean()), 4),
                "novelty": variety["novelty"]["mean"],
                "diversity": variety["diversity"]["mean"],
                "the 0.95 blend's gain in recall": _with_interval(blend_recall - metrics["recall"]),
            }
            yield f"{name} at {count}", figures


def kmeans_xgboost(folder: Path) -> Rows:
    for shop in ("instruments", "toys"):
        evaluator = RatingEvaluator.of(*random_split(read_shop(folder / shop), 0.2))
        scorer = built_in("kmeans-xgboost")().fit(evaluator.known)
        yield shop, evaluator.measure(evaluator.predict(scorer))
        yield from evaluator.baselines().items()


def _last_month(data: Dataset) -> tuple[Split, list[LabelledQuery]]:
    """Holds out the last 30 days, and asks what each returning customer buys that is new to them."""
    split = Split(data, data.now - 30 * DAY)
    return split, [test for test in split.queries(Purpose.DISCOVER, 2000) if test.returning]


def _ndcg(lists: list[Ints], tests: list[LabelledQuery]) -> float:
    return round(float(accuracy(lists, [test.wanted for test in tests], 10)["ndcg"].mean()), 4)


def _lists(model: Model, tests: list[LabelledQuery]) -> list[Ints]:
    return [scores.product for scores in model.rank([test.query for test in tests])]


def _with_interval(differences: Floats) -> str:
    """Formats the mean of paired differences with its 95% confidence interval."""
    return f"{differences.mean():+.4f} ± {1.96 * standard_error(differences):.4f}"


def _only(figures: dict, *names: str) -> dict:
    return {name: figures[name] for name in names}


PAPERS = {
    experiment.__name__: experiment
    for experiment in (ordered_clustering, clickstream, naive_bayes, keyword_hybrid, kmeans_xgboost)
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
