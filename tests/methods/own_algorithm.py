"""A shop's own algorithm, as docs/algorithms.md shows it."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Scorer, setting, silent
from recommender.engine.query import Scores
from recommender.engine.terms import Reason


@dataclass(frozen=True, eq=False)
class Prices(Scorer):
    product: np.ndarray
    price: np.ndarray

    def score(self, query):
        return Scores.of(self.product, -self.price, Reason.CATALOGUE)


@dataclass(frozen=True, kw_only=True)
class Bargains(Algorithm):
    title = "Bargains"
    good_for = "The cheapest products that somebody has wanted."
    scorer = Prices

    limit: float = setting(20.0, "Highest price", low=0)

    def fit(self, data, progress=silent):
        wanted = np.unique(data.events.product[data.events.shows_interest])
        price = np.array([data.products[one].price or np.inf for one in wanted])
        return Prices(wanted[price <= self.limit], price[price <= self.limit])
