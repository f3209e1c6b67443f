"""Kinds of product, and what orders say of them: which are bought in numbers, and which go together."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import Sparse, distinct, places_in_groups
from recommender.engine.data import Floats, Ints, Mask
from recommender.engine.interactions import incidence
from recommender.engine.items.baskets import Baskets
from recommender.engine.items.groups import Groups
from recommender.engine.terms import SEVERAL
from recommender.engine.text.words import BREAK, tokenize

# These say "Canapé Alder" where English says "Alder Sofa".
_NOUN_FIRST_LANGUAGES = frozenset({"ar", "ca", "es", "fa", "fr", "he", "id", "it", "pt", "ro", "th", "vi"})

_SHOP_PRIOR = 20  # imagined customers who took one of each kind, with whom every shop starts
_KIND_PRIOR = 5  # imagined customers who did as the whole shop does, with whom every kind starts
_LONE_LINE_WEIGHT = 0.1  # an order of one product says little about what is added to an order
_TELLING_ABSENCE = 2  # customers who should have taken two by now, if the kind were like the others
_UNLIMITED_RATE = 0.1  # where so many customers take two of a kind, a list may hold nothing else

_PREDICTABLE_SHARE = 0.8
_PRICE_DEVIATIONS = 2
_PRICE_SLACK = 0.3  # in log price


def head_noun(title: str, language: str, stop_words: Collection[str]) -> str:
    """Returns the word that most likely says what a product is: "case" in "Slim Case for Nimbus, Red"."""
    phrase: list[str] = []
    for token in tokenize(title):
        if token.text == BREAK or token.text in stop_words:
            if len(phrase) > 1 or token.text == "for":
                break
        elif token.text.isalpha():
            phrase.append(token.text)
    if not phrase:
        return ""
    return phrase[0] if language in _NOUN_FIRST_LANGUAGES else phrase[-1]


@dataclass(frozen=True, eq=False)
class Kinds:
    """Groups of substitutes, each with its best sellers first."""

    groups: Groups
    multiple_rate: Floats  # (groups,) the share of a kind's customers who put two of it into one order

    @classmethod
    def of(cls, groups: Groups, baskets: Baskets) -> Self:
        size = len(groups)
        has_choice = np.append(np.diff(groups.bounds) > 1, False)  # the last stands for no group
        rows = np.flatnonzero(has_choice[groups.number[baskets.product]])
        kind = groups.number[baskets.product[rows]]
        buyer = baskets.customer[rows].astype(np.int64) * size + kind

        def customers(is_counted: Mask | slice) -> Ints:
            return np.bincount(distinct(buyer[is_counted]) % max(size, 1), minlength=size)

        took_two = customers(places_in_groups(baskets.basket[rows] * size + kind) > 0)
        added_anything = customers(baskets.sizes[rows] > 1)
        chances = added_anything + _LONE_LINE_WEIGHT * (customers(slice(None)) - added_anything)
        shop_rate = took_two.sum() / (chances.sum() + _SHOP_PRIOR)
        rate = (took_two + _KIND_PRIOR * shop_rate) / (chances + _KIND_PRIOR)
        # If only one of a kind's products has ever sold, the others may be too new to have been taken.
        sold_products = np.bincount(groups.number[distinct(baskets.product[rows])], minlength=size)
        is_ruled_out = (shop_rate * chances >= _TELLING_ABSENCE) & (sold_products > 1)
        # One customer is no evidence. Until a second comes, a kind is no keener than the shop.
        without_evidence = np.where(is_ruled_out, 0, np.minimum(rate, shop_rate))
        return cls(groups, np.where(took_two > 1, rate, without_evidence))

    def is_excess(self, context: Ints, products: Ints, is_exempt: Mask, shown: int) -> Mask:
        """Returns which products, the best first, are more of a context's kind than a list should hold.

        `is_exempt` (context, products) marks the pairs that are known to be no substitutes.
        """
        is_excess = np.logical_or.reduce(self.groups.same(context, products) & ~is_exempt, axis=0)
        if is_excess.any():
            kind = self.groups.number[products[is_excess]]
            share = self.multiple_rate[kind] / _UNLIMITED_RATE
            is_excess[is_excess] = (share < 1) & (places_in_groups(kind) + 1 > share * shown)
        return is_excess


@dataclass(frozen=True, eq=False)
class KindPairs:
    """The pairs of kinds that several customers put into one order, and the prices at which they did."""

    key: Ints  # (pairs,) sorted: first kind * kinds + second kind
    customers: Floats  # (pairs,)
    price_gap: Floats  # (pairs,) the mean of the second product's log price less the first's
    price_tolerance: Floats  # (pairs,)
    # (kinds + 1,) whether nearly all that is ordered with a kind is of these pairs. The last is for no kind.
    is_predictable: Mask

    @classmethod
    def of(cls, groups: Groups, baskets: Baskets, log_price: Floats) -> Self:
        size = len(groups) + 1
        kind = groups.number[baskets.product] % size
        counts = baskets.customers_by_pair(kind, size).sorted_indices().tocoo()
        is_kept = (counts.data >= SEVERAL) & (counts.row < len(groups)) & (counts.col < len(groups))
        first, second = counts.row[is_kept], counts.col[is_kept]

        explained = np.bincount(first, counts.data[is_kept], size)
        observed = np.bincount(counts.row, counts.data, size)
        shop_share = explained.sum() / max(observed[:-1].sum(), 1)
        is_predictable = explained + _KIND_PRIOR * shop_share >= _PREDICTABLE_SHARE * (observed + _KIND_PRIOR)
        is_predictable[-1] = False

        gap, deviation = _price_gaps(baskets.basket, kind, log_price[baskets.product], first, second, size)
        tolerance = _PRICE_DEVIATIONS * deviation + _PRICE_SLACK
        return cls(
            first.astype(np.int64) * size + second, counts.data[is_kept], gap, tolerance, is_predictable
        )

    def match(self, first: Ints, second: Ints, price_gap: Floats) -> tuple[Mask, Mask]:
        """Returns which kinds go together, and which of those do so at these prices, as (first, second)."""
        if not len(self.key):
            nothing = np.zeros(price_gap.shape, bool)
            return nothing, nothing
        size = len(self.is_predictable)
        key = (first[:, None].astype(np.int64) % size) * size + second % size
        row = self.key.searchsorted(key).clip(max=len(self.key) - 1)
        is_pair = self.key[row] == key
        return is_pair, is_pair & (np.abs(price_gap - self.price_gap[row]) <= self.price_tolerance[row])

    def partners(self, kind: int, count: int) -> Ints:
        """Returns the kinds that are most often ordered with this one."""
        size = len(self.is_predictable)
        start, end = self.key.searchsorted([kind * size, (kind + 1) * size])
        best = np.argsort(-self.customers[start:end], kind="stable")[:count]
        return self.key[start + best] % size


def _price_gaps(
    basket: Ints, kind: Ints, log_price: Floats, first: Ints, second: Ints, size: int
) -> tuple[Floats, Floats]:
    """Returns the mean and the standard deviation of the gap in log price, for each pair of kinds.

    The sums run over every two lines of one basket, as products of (baskets, kinds) matrices.
    """
    if not len(first):
        return np.empty(0), np.empty(0)
    lines, prices, squares = (incidence(basket, kind, size, log_price**power) for power in range(3))

    def total(left: Sparse, right: Sparse) -> Floats:
        sums = (left.T @ right).tocsr().sorted_indices()
        return np.asarray(sums[first, second]).ravel()

    count = total(lines, lines)
    mean = (total(lines, prices) - total(prices, lines)) / count
    mean_square = (total(lines, squares) - 2 * total(prices, prices) + total(squares, lines)) / count
    return mean, np.sqrt(np.maximum(mean_square - mean**2, 0))
