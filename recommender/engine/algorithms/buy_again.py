"""Past purchases that are due again."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, silent
from recommender.engine.arrays.top_k import distinct
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Kind, Need, Purpose, Reason

_PRIOR = 3  # the shop's average counts as this many observations of each product
_DEFAULT_INTERVAL = 30  # days, in a shop where nobody has bought anything twice
_MIN_REPEAT_RATE = 0.15  # below this, a product is offered only to those who have bought it twice
_DUE_AFTER = 0.5  # intervals since the last purchase
_HALVED_AFTER = 6  # intervals since the last purchase, after which the score is halved


@dataclass(frozen=True, eq=False)
class BuyAgainScorer(Scorer):
    """Scores the visitor's purchases by how often they were repeated, and by how due they are."""

    repeat_rate: Floats  # (products,): the share of its buyers who bought it again
    interval: Floats  # (products,): the usual number of days between two purchases

    def score(self, query: Query) -> Scores:
        purchases = query.history[query.history.kind == Kind.PURCHASE]
        products, slot = np.unique(purchases.product, return_inverse=True)
        first_time = np.full(len(products), np.inf)
        last_time = np.zeros(len(products))
        np.minimum.at(first_time, slot, purchases.time)
        np.maximum.at(last_time, slot, purchases.time)
        # Several purchases of a product on one day count as one.
        slot_days = np.unique(slot << 32 | (purchases.time // DAY).astype(np.uint32))
        purchase_counts = np.bincount(slot_days >> 32, minlength=len(products))

        # The mean of the visitor's own intervals, with the product's usual interval as one more.
        interval = ((last_time - first_time) / DAY + self.interval[products]) / purchase_counts
        elapsed = (query.now - last_time) / DAY / interval
        repeats = purchase_counts - 1 + self.repeat_rate[products]
        dueness = np.clip(elapsed + _DUE_AFTER, 0, 1)
        scores = Scores.of(products, repeats * dueness / (1 + elapsed / _HALVED_AFTER), Reason.OWN)
        if query.purpose is not Purpose.BUY_AGAIN:
            return scores
        is_repeated = (purchase_counts > 1) | (self.repeat_rate[products] >= _MIN_REPEAT_RATE)
        return scores[is_repeated & (elapsed >= _DUE_AFTER)]


@dataclass(frozen=True, kw_only=True)
class BuyAgain(Algorithm):
    title = "Buy again"
    good_for = (
        "Things that run out, such as food or supplies: each customer's own purchases, when they are due."
    )
    scorer = BuyAgainScorer
    needs = (Need.PURCHASES,)
    purposes = (Purpose.FOR_YOU, Purpose.BUY_AGAIN)

    def fit(self, data: Dataset, progress: Progress = silent) -> BuyAgainScorer:
        size = len(data.products)
        purchases = data.events[data.events.kind == Kind.PURCHASE]
        # A pair is a customer and a product. Sorting by it puts each repeat after the purchase before.
        pairs = purchases.customer.astype(np.int64) * size + purchases.product
        order = np.argsort(pairs, kind="stable")
        pairs = pairs[order]
        days_between = np.diff(purchases.time[order] // DAY)
        is_repeat = (pairs[1:] == pairs[:-1]) & (days_between > 0)
        repeated_pairs = pairs[1:][is_repeat]

        buyers = np.bincount(distinct(pairs) % size, minlength=size)
        repeat_buyers = np.bincount(distinct(repeated_pairs) % size, minlength=size)
        shop_rate = (repeat_buyers.sum() + 1) / (buyers.sum() + 1)
        repeat_rate = (repeat_buyers + _PRIOR * shop_rate) / (buyers + _PRIOR)
        interval = _usual_intervals(repeated_pairs % size, days_between[is_repeat], size)
        return BuyAgainScorer(repeat_rate.astype(np.float32), interval.astype(np.float32))


def _usual_intervals(products: Ints, days: Floats, product_count: int) -> Floats:
    """Returns (products,): the geometric mean of each product's intervals, shrunk towards the shop's."""
    log_days = np.log(days)
    shop_mean = log_days.mean() if len(days) else np.log(_DEFAULT_INTERVAL)
    totals = np.bincount(products, log_days, product_count)
    counts = np.bincount(products, minlength=product_count)
    return np.exp((totals + _PRIOR * shop_mean) / (counts + _PRIOR))
