"""Ordered clustering and item CF beside scikit-surprise's kNN: fit on 80% of the ratings, predict the rest.

python -m benchmarks.methods.surprise_knn DATA/toys   (Surprise takes about 20 GB)
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.methods import alone
from benchmarks.shops import random_split, read_shop
from recommender.engine.algorithms import built_in
from recommender.engine.algorithms.base import Ratings
from recommender.engine.evaluation.ratings import RatingEvaluator

MATCHES = {
    "item-cf": {"name": "cosine", "user_based": False},
    "ordered-clustering": {"name": "pearson", "user_based": True},
}


def ours(name: str, evaluator: RatingEvaluator) -> str:
    import scipy.sparse  # noqa: F401  (importing is timed on neither side)

    algorithm, started = built_in(name)(), process_time()
    scorer = algorithm.fit(evaluator.known)
    fitted = process_time()
    return _report(evaluator, evaluator.predict(scorer), started, fitted)


def theirs(options: dict, evaluator: RatingEvaluator) -> str:
    import pandas as pd
    from surprise import Dataset, KNNBasic, Reader

    train, test = evaluator.train, evaluator.test
    frame = pd.DataFrame({"customer": train.customer, "product": train.product, "rating": train.rating})
    started = process_time()
    ratings = Dataset.load_from_df(frame, Reader(rating_scale=(1, 5))).build_full_trainset()
    knn = KNNBasic(sim_options=options, verbose=False).fit(ratings)
    fitted = process_time()
    answers = map(knn.predict, test.customer.tolist(), test.product.tolist())
    predicted = [np.nan if answer.details["was_impossible"] else answer.est for answer in answers]
    return _report(evaluator, Ratings(np.array(predicted)), started, fitted)


def _report(evaluator: RatingEvaluator, predicted: Ratings, started: float, fitted: float) -> str:
    seconds, figures = process_time() - fitted, evaluator.measure(predicted)
    return (
        f"fit {fitted - started:.2f} s and {figures['cases']:,} predictions {seconds:.2f} s of CPU, "
        f"MAE {figures['mae']:.3f}, coverage {figures['coverage']:.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    data = read_shop(parser.parse_args().shop)
    evaluator = RatingEvaluator.of(*random_split(data, 0.2), customers=data.customer_count)
    for name, options in MATCHES.items():
        print(f"{name}: {alone(ours, name, evaluator)}", flush=True)
        print(f"Surprise {options}: {alone(theirs, options, evaluator)}", flush=True)


if __name__ == "__main__":
    main()
