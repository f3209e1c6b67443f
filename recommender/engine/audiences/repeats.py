"""Which products their owners buy again."""

import numpy as np

from recommender.engine.audiences.histories import day_of
from recommender.engine.data import Dataset, Mask
from recommender.engine.interactions import Interactions
from recommender.engine.terms import Kind

_EVIDENCE = 3  # repeat buyers, seen or missed, that let a product differ from its shop
_RARE = 0.01  # the share of owners who buy again, up to which they are taken for exceptions


def rebought_products(data: Dataset) -> Mask:
    """Returns (products,): whether owners buy each again, as they do coffee but not a kettle.

    Only owners who came back on a later day had the chance. A product with too few of them follows its shop.
    """
    purchases = data.events[data.events.kind == Kind.PURCHASE]
    day = day_of(purchases)
    pairs, pair = Interactions.with_rows(purchases)
    first_day = np.full(len(pairs), day.max(initial=0))
    np.minimum.at(first_day, pair, day)
    last_visit = np.zeros(data.customer_count, np.int64)
    np.maximum.at(last_visit, purchases.customer, day)

    came_back = last_visit[pairs.customer] > first_day
    bought_again = np.bincount(pair, day > first_day[pair], len(pairs)) > 0
    chances = np.bincount(pairs.product, came_back, len(data.products))
    repeats = np.bincount(pairs.product, bought_again, len(data.products))
    shop_rate = repeats.sum() / max(chances.sum(), 1)

    has_evidence = np.maximum(repeats, shop_rate * chances) >= _EVIDENCE
    return np.where(has_evidence, repeats > _RARE * chances, shop_rate > _RARE)
