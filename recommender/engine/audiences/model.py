"""Ranks customers for an offer. A baseline makes a shortlist, and boosted trees correct its scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from recommender.engine.arrays.trees import Forest
from recommender.engine.arrays.vocabulary import Vocabulary
from recommender.engine.audiences.features import Affinity, Offer
from recommender.engine.audiences.histories import Histories, PairStat, interest
from recommender.engine.data import Floats, Ints, Mask, Product
from recommender.engine.filters import ProductFilter
from recommender.engine.items.filter_index import FilterIndex
from recommender.engine.items.text_index import TextIndex

_MIN_SHORTLIST = 10_000
_SHORTLIST_FACTOR = 4  # customers on the shortlist, for each one wanted
_BLOCK = 10_000  # customers that the trees score at a time
_WORTH_MENTIONING = 0.05  # of related interest, in a reason


class AudienceReason(IntEnum):
    BOUGHT = 0
    BROWSED = 1
    LOOK_ALIKES = 2
    NEIGHBOURS = 3
    ACTIVITY = 4


class RankedCustomers(NamedTuple):
    customer: Ints
    score: Floats  # positive, and falling
    reason: Ints


@dataclass(frozen=True, eq=False)
class AudienceModel:
    vocabulary: Vocabulary
    text_index: TextIndex
    filters: FilterIndex
    histories: Histories
    rebought: Mask  # (products,)
    forest: Forest | None  # None while the shop has too little history

    def product_offer(self, product: Product) -> Offer:
        (position,) = self.vocabulary.positions([product.key]).tolist()
        return Offer.of_product(position, product, self.text_index)

    def category_offer(self, category: ProductFilter) -> Offer:
        return Offer.of_category(np.flatnonzero(self.filters.matching(category)))

    def excludes_owners(self, offer: Offer) -> bool:
        """Whether those who have the offer's product would not buy it again. A new one is like its twin."""
        if offer.is_category:
            return False
        products = offer.products if len(offer.products) else offer.look_alikes[:1]
        return not self.rebought[products].any()

    def rank(self, offer: Offer, count: int) -> Iterator[RankedCustomers]:
        """Yields all the candidates, best first, a shortlist at a time. The first is ample for `count`."""
        affinity = Affinity.of(offer, self.histories)
        baseline = affinity.baseline()
        remaining = np.flatnonzero(candidates(affinity, self.excludes_owners(offer)))
        size = max(_MIN_SHORTLIST, _SHORTLIST_FACTOR * count)
        ceiling = np.inf
        while len(remaining):
            remaining = remaining[np.argpartition(-baseline[remaining], min(size, len(remaining) - 1))]
            shortlist, remaining = np.sort(remaining[:size]), remaining[size:]
            scores = np.exp(baseline[shortlist] + self._corrections(affinity, shortlist))
            order = np.argsort(-scores, kind="stable")
            customers, scores = shortlist[order], np.minimum(scores[order], ceiling)
            ceiling = scores[-1]
            yield RankedCustomers(customers, scores, _reasons(affinity, customers))

    def _corrections(self, affinity: Affinity, customers: Ints) -> Floats:
        corrections = np.zeros(len(customers))
        if self.forest is not None:
            features = affinity.features(customers)
            for start in range(0, len(customers), _BLOCK):
                corrections[start : start + _BLOCK] = self.forest.predict(features[:, start : start + _BLOCK])
        return corrections


def candidates(affinity: Affinity, excludes_owners: bool) -> Mask:
    """Returns (customers,): whether each may be in the offer's audience."""
    if excludes_owners:
        return affinity.histories.is_candidate & (affinity.own[PairStat.BOUGHT] == 0)
    return affinity.histories.is_candidate


def _reasons(affinity: Affinity, customers: Ints) -> Ints:
    """Returns the first reason that holds for each customer."""
    holds = {
        AudienceReason.BOUGHT: affinity.own[PairStat.BOUGHT, customers] > 0,
        AudienceReason.BROWSED: affinity.own[PairStat.BROWSED_LATELY, customers] > 0,
        AudienceReason.LOOK_ALIKES: interest(affinity.look_alikes[:, customers]) > _WORTH_MENTIONING,
        AudienceReason.NEIGHBOURS: interest(affinity.neighbours[:, customers]) > _WORTH_MENTIONING,
    }
    return np.select(list(holds.values()), list(holds), AudienceReason.ACTIVITY)
