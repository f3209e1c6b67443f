"""Scores audiences by NDCG@10: which known customers buy each product in the held-out days?

    uv run --group benchmarks python -m benchmarks.audiences.quality DATA/giftware 30

Products with fewer than five such buyers are not asked about.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.shops import read_shop
from recommender.engine.audiences.histories import DAY, CustomerStat, interest
from recommender.engine.audiences.model import AudienceModel
from recommender.engine.audiences.training import fit_audiences
from recommender.engine.data import Ints, Product
from recommender.engine.evaluation.metrics import ndcg

TOP = 10
MIN_BUYERS = 5


def best_customers(model: AudienceModel, product: Product) -> dict[str, Ints]:
    """Returns each method's audience."""
    offer = model.product_offer(product)
    as_if_new = replace(offer, products=offer.products[:0])
    activity = model.histories.customer_stats[CustomerStat.LINES_MEDIUM].astype(float)
    activity[~model.histories.is_candidate] = -np.inf
    own = interest(model.histories.totals(offer.products))
    return {
        "audience": next(model.rank(offer, TOP)).customer[:TOP],
        "by its description alone": next(model.rank(as_if_new, TOP)).customer[:TOP],
        "its past buyers": np.argsort(-own - 1e-4 * activity)[:TOP],
        "the most active": np.argsort(-activity)[:TOP],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shop", type=Path)
    parser.add_argument("days", type=float, help="held out")
    options = parser.parse_args()

    data = read_shop(options.shop)
    past = data.until(data.now - options.days * DAY)
    is_named = np.zeros(data.customer_count, bool)
    is_named[past.events.customer] = True
    is_named &= has_id(options.shop, data.events.customer)
    model = fit_audiences(past, is_named[: past.customer_count])

    future = data.events[len(past.events) :]
    sales = future[future.is_outcome & is_named[future.customer]]
    scores = defaultdict(list)
    for position in np.unique(sales.product):
        buyers = np.unique(sales.customer[sales.product == position])
        if len(buyers) >= MIN_BUYERS:
            for method, customers in best_customers(model, data.products[position]).items():
                scores[method].append(ndcg(np.isin(customers, buyers), len(buyers)))
    for method, values in scores.items():
        print(f"{method}: {np.mean(values):.4f} ± {np.std(values) / len(values) ** 0.5:.4f}")


def has_id(folder: Path, customer_of_event: Ints) -> np.ndarray:
    """Returns whether each customer has an id in the file, unlike the one who stands for a guest's order."""
    import pandas as pd

    ids = pd.read_csv(folder / "events.csv.gz", usecols=["customer_id"], dtype=str).customer_id
    return np.bincount(customer_of_event, ids.notna()) > 0


if __name__ == "__main__":
    main()
