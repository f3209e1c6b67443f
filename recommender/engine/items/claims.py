"""Checks what a reason says about other customers, whichever algorithm gave it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import TopKNeighbours, places_in_groups
from recommender.engine.data import Dataset, Events, Floats, Ints, Mask
from recommender.engine.items.baskets import Baskets
from recommender.engine.query import Scores
from recommender.engine.terms import POPULAR_WITHIN, SELLING_WITHIN, SEVERAL, Kind, Reason

_PARTNERS = 32
_BUYERS, _VIEWERS = range(2)
# For each reason that speaks of other customers, one that does not.
_MODEST = {
    Reason.TRENDING: Reason.CATALOGUE,
    Reason.TOGETHER: Reason.FOLLOWS,
    Reason.CO_BUYERS: Reason.FOLLOWS,
    Reason.TASTE: Reason.LIKELY,
    Reason.BRAND_TASTE: Reason.LIKELY,
}
_MODEST_BY_REASON = np.array([_MODEST.get(reason, reason) for reason in Reason], np.int8)


@dataclass(frozen=True, eq=False)
class Claims:
    """The evidence behind "Popular right now" and "Bought together"."""

    # (products, 2, SEVERAL): the times of a product's latest different buyers and viewers, the latest
    # first, and minus infinity where it has had fewer.
    latest: Floats
    partners: TopKNeighbours  # of the fitted products: those that several customers ordered with it

    @classmethod
    def of(cls, data: Dataset, baskets: Baskets) -> Self:
        size = len(data.products)
        together = baskets.customers_by_pair(baskets.product, size)
        together.data[together.data < SEVERAL] = 0
        # As in a cosine, so that best sellers do not crowd out a product's own partners.
        together.data /= np.sqrt(np.maximum(baskets.customer_counts(size), 1))[together.indices]
        return cls(_latest_times(data.events, size), TopKNeighbours.of_blocks([together], size, _PARTNERS))

    def extended(self, increment: Dataset) -> Self:
        """Takes in new events and products. The partners stay as they are until the next training."""
        size = len(increment.products)
        if not len(increment.events) and size == len(self.latest):
            return self
        old = np.pad(self.latest, [(0, size - len(self.latest)), (0, 0), (0, 0)], constant_values=-np.inf)
        new = _latest_times(increment.events_without_repeats(), size)
        latest_first = np.sort(np.concatenate([old, new], axis=2))[:, :, ::-1]
        return replace(self, latest=latest_first[:, :, :SEVERAL].copy())

    def is_popular(self, products: Ints, now: float) -> Mask:
        """Whether several customers chose each product in the last month, and one of them lately."""
        latest = self.latest[products]
        is_recent = (latest[:, :, -1] > now - POPULAR_WITHIN) & (latest[:, :, 0] > now - SELLING_WITHIN)
        return is_recent[:, _BUYERS] | is_recent[:, _VIEWERS]

    def has_customers(self, products: Ints, count: int) -> Mask:
        """Whether each product has had `count` different buyers or viewers, which is at most `SEVERAL`."""
        has_enough = np.isfinite(self.latest[products, :, count - 1])
        return has_enough[:, _BUYERS] | has_enough[:, _VIEWERS]

    def are_partners(self, context: Ints, products: Ints) -> Mask:
        """Returns (context, products): whether several customers ordered the two together."""
        partners = np.where(self.partners.weight[context] > 0, self.partners.neighbour[context], -1)
        return (partners[:, :, None] == products).any(1)

    def checked(self, scores: Scores, now: float) -> Scores:
        """Returns the scores with a modest reason in place of each that the evidence does not bear out."""
        is_true = self.has_customers(scores.product, SEVERAL)
        is_trending = scores.reason == Reason.TRENDING.value
        if is_trending.any():
            is_true[is_trending] = self.is_popular(scores.product[is_trending], now)
        is_together = scores.reason == Reason.TOGETHER.value
        if is_together.any():
            is_true[is_together] = self._is_partner_of_named(scores[is_together])
        return replace(scores, reason=np.where(is_true, scores.reason, _MODEST_BY_REASON[scores.reason]))

    def _is_partner_of_named(self, scores: Scores) -> Mask:
        """Whether each product is a partner of the one that its reason names."""
        is_named = self.partners.neighbour[scores.because] == scores.product[:, None]
        return (is_named & (self.partners.weight[scores.because] > 0)).any(1)


def _latest_times(events: Events, size: int) -> Floats:
    latest = np.full((size, 2, SEVERAL), -np.inf)
    shows_interest = events.shows_interest
    for group, is_member in ((_BUYERS, events.is_outcome), (_VIEWERS, events.kind == Kind.VIEW)):
        newest_first = np.flatnonzero(is_member & shows_interest)[::-1]
        pair = events.customer[newest_first].astype(np.int64) * size + events.product[newest_first]
        rows = newest_first[np.sort(np.unique(pair, return_index=True)[1])]  # each customer's latest
        product = events.product[rows]
        place = places_in_groups(product)
        is_kept = place < SEVERAL
        latest[product[is_kept], group, place[is_kept]] = events.time[rows[is_kept]]
    return latest
