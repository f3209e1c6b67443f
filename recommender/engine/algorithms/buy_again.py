"""Past purchases that are due again."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Progress, Scorer, silent
from recommender.engine.arrays.top_k import distinct
from recommender.engine.data import Dataset, Floats
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Kind, Need, Purpose, Reason

_PRIOR = 3  # the shop's average counts as this many observations of each product
_CONSUMABLE = 0.15  # the repeat rate from which one purchase is reason to expect another
_DUE = 0.5  # of the usual gap
_FADE = 6  # gaps after which a habit counts half


@dataclass(frozen=True, eq=False)
class Habits(Scorer):
    repeat_rate: Floats  # by product: the share of its buyers who came back for it
    gap: Floats  # by product: the usual days between two purchases

    def score(self, query: Query) -> Scores:
        bought = query.history[query.history.kind == Kind.PURCHASE]
        products, slot = np.unique(bought.product, return_inverse=True)
        first, last = np.full(len(products), np.inf), np.zeros(len(products))
        np.minimum.at(first, slot, bought.time)
        np.maximum.at(last, slot, bought.time)
        days = np.unique(slot + len(products) * (bought.time // DAY).astype(np.int64))
        times = np.bincount(days % max(len(products), 1), minlength=len(products))
        # The customer's own gaps, with the product's usual one as one more.
        gap = ((last - first) / DAY + self.gap[products]) / times
        waited = (query.now - last) / DAY / gap
        score = (times - 1 + self.repeat_rate[products]) * np.clip(waited + _DUE, 0, 1) / (1 + waited / _FADE)
        scores = Scores.of(products, score, Reason.OWN)
        if query.purpose is not Purpose.BUY_AGAIN:
            return scores
        return scores[(waited >= _DUE) & ((times > 1) | (self.repeat_rate[products] >= _CONSUMABLE))]


@dataclass(frozen=True, kw_only=True)
class BuyAgain(Algorithm):
    title = "Buy again"
    good_for = (
        "Things that run out, such as food or supplies: each customer's own purchases, when they are due."
    )
    scorer = Habits
    needs = (Need.PURCHASES,)
    purposes = (Purpose.FOR_YOU, Purpose.BUY_AGAIN)

    def fit(self, data: Dataset, progress: Progress = silent) -> Habits:
        bought, size = data.events[data.events.kind == Kind.PURCHASE], len(data.products)
        pair = bought.customer.astype(np.int64) * size + bought.product
        order = np.argsort(pair, kind="stable")
        pair, gaps = pair[order], np.diff(bought.time[order] // DAY)
        again = (pair[1:] == pair[:-1]) & (gaps > 0)
        repeats, gaps = pair[1:][again], np.log(gaps[again])

        buyers = np.bincount(distinct(pair) % size, minlength=size)
        returners = np.bincount(distinct(repeats) % size, minlength=size)
        rate = (returners + _PRIOR * (returners.sum() + 1) / (buyers.sum() + 1)) / (buyers + _PRIOR)
        usual = gaps.mean() if len(gaps) else np.log(30)
        total, count = np.bincount(repeats % size, gaps, size), np.bincount(repeats % size, minlength=size)
        gap = np.exp((total + _PRIOR * usual) / (count + _PRIOR))
        return Habits(rate.astype(np.float32), gap.astype(np.float32))
