"""Keeps a best seller out of most lists of complements, where it would be only because it sells.

Training makes a sample of lists. A product that is in too many of them, a hub, gets a threshold: it keeps
its place only where its score is that high, which is beside the products that it goes with best.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints
from recommender.engine.items.baskets import Baskets
from recommender.engine.query import Scores

SAMPLED_LISTS = 300

_LIST_LENGTH = 10
_MAX_SHARE = 0.15  # of the lists
_ORDER_SHARE_FACTOR = 1.5  # a product that is in many orders may be in so many times that share of lists
_FAIR_SHARE_FACTOR = 4  # in a small catalogue, every product has to be in many lists
_ROUNDS = 3  # when one hub gives way, the next one rises


@dataclass(frozen=True, eq=False)
class Hubs:
    product: Ints  # sorted
    threshold: Floats

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.int32), np.empty(0))

    @classmethod
    def of(cls, lists: Sequence[Scores], baskets: Baskets, size: int) -> Self:
        """`lists` are the ranked complements of a sample of the catalogue's `size` products."""
        is_mixed = baskets.sizes > 1
        orders = np.bincount(baskets.product[is_mixed], minlength=size)
        order_share = orders / max(len(np.unique(baskets.basket[is_mixed])), 1)
        floor = max(_MAX_SHARE, _FAIR_SHARE_FACTOR * _LIST_LENGTH / size)
        allowance = np.ceil(np.maximum(_ORDER_SHARE_FACTOR * order_share, floor) * len(lists)).astype(int)

        hubs = cls.none()
        thresholds: dict[int, float] = {}
        for _ in range(_ROUNDS):
            for product, scores in hubs._shown_scores(lists).items():
                # Trending gives a product one score in every list, so no threshold could choose among them.
                if len(scores) > allowance[product] and min(scores) < max(scores):
                    thresholds[product] = sorted(scores)[-allowance[product]]
            products = sorted(thresholds)
            hubs = cls(np.array(products, np.int32), np.array([thresholds[one] for one in products]))
        return hubs

    def demoted(self, scores: Scores) -> Scores:
        """Moves to the end each hub whose score is below its threshold."""
        if not len(self.product):
            return scores
        row = self.product.searchsorted(scores.product).clip(max=len(self.product) - 1)
        gives_way = (self.product[row] == scores.product) & (scores.score < self.threshold[row])
        return scores[gives_way.argsort(kind="stable")]

    def _shown_scores(self, lists: Sequence[Scores]) -> dict[int, list[float]]:
        """Returns each product's scores in those lists that show it."""
        by_product = defaultdict(list)
        for scores in lists:
            shown = self.demoted(scores)[:_LIST_LENGTH]
            for product, score in zip(shown.product.tolist(), shown.score.tolist(), strict=True):
                by_product[product].append(score)
        return by_product
