"""Short ways to ask a scorer. A visitor is a list of purchases, or ratings by product."""

from dataclasses import replace

import numpy as np

from recommender.engine.data import History
from recommender.engine.query import Query
from recommender.engine.terms import Kind, Purpose
from recommender.engine.testing import NOW


def query_of(visitor):
    rated = {"kind": Kind.RATING, "rating": list(visitor.values())} if isinstance(visitor, dict) else {}
    return Query(Purpose.DISCOVER, NOW, History.of(product=list(visitor), time=NOW, **rated))


def answer(scorer, visitor):
    scores = scorer.score(query_of(visitor))
    return scores[~np.isin(scores.product, list(visitor))]


def scored(scorer, visitor):
    scores = answer(scorer, visitor)
    return dict(zip(scores.product.tolist(), scores.score.tolist(), strict=True))


def rating(scorer, visitor, product):
    return float(scorer.rate(query_of(visitor), np.array([product])).rating[0])


def with_changed_tastes(shop, share):
    """This share of the events, the oldest, is about other products."""
    product = shop.events.product.copy()
    old = slice(int(len(product) * share))
    product[old] = np.random.default_rng(0).permutation(len(shop.products))[product[old]]
    return replace(shop, events=replace(shop.events, product=product))
