"""Keeps a list of complements to products that go with its context, whichever algorithm ranked it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import distinct, places_in_groups
from recommender.engine.data import Dataset, Floats, Ints, Mask, Product
from recommender.engine.items.baskets import Baskets
from recommender.engine.items.families import Families, Relation
from recommender.engine.items.groups import Groups
from recommender.engine.items.kinds import KindPairs, Kinds, head_noun
from recommender.engine.query import NO_SCORES, Scores
from recommender.engine.terms import Reason

_MIN_CUSTOMERS = 10  # with two products in one order; with fewer, the shop has no evidence
_ADD_ON_PRICE_GAP = np.log(0.6)
_PROPOSING_PRODUCTS = 3  # of a cart
_PARTNER_KINDS = 3
_PROPOSALS = 24  # from each family or kind
_UNLINKED_REASONS = (Reason.TRENDING, Reason.CATALOGUE, Reason.ALIKE)  # no customer's choice is behind these
_IS_UNLINKED = np.array([reason in _UNLINKED_REASONS for reason in Reason])


class _Fit(IntEnum):
    """How well a product goes with another, the best first."""

    GOOD = 0
    RELATIVE = 1  # for the same model, or of the same range or brand and department
    DOUBTFUL = 2
    UNRELATED = 3


@dataclass(frozen=True, eq=False)
class Complements:
    """What the catalogue and the orders say about which of the fitted products go together."""

    categories: Kinds
    nouns: Kinds  # by category and the title's head noun, for shops whose categories are wide or missing
    pairs: KindPairs  # of categories
    families: Families
    departments: Groups  # by the parent of the category
    is_in_mixed_category: Mask  # (products,)
    log_price: Floats  # (products,)
    title_numbers: Ints  # (products,) equal for equal titles
    has_prices: bool
    has_evidence: bool

    @classmethod
    def of(cls, data: Dataset, baskets: Baskets) -> Self:
        # Imported here, as it loads NLTK, which serving does without.
        from recommender.engine.text.languages import language_of

        stop_words = language_of(data.language).stop_words
        paths, nouns = [], []
        for product in data.products:
            path = tuple(map(str.casefold, product.categories))
            noun = head_noun(product.title, data.language, stop_words)
            paths.append(path)
            nouns.append((path, noun) if noun else ())

        best_sellers_first = -baskets.customer_counts(len(data.products))
        by_category = Groups.of(Groups.numbers_of(paths), best_sellers_first)
        by_noun = Groups.of(Groups.numbers_of(nouns), best_sellers_first)
        log_price = log_prices(data.products)
        return cls(
            Kinds.of(by_category, baskets),
            Kinds.of(by_noun, baskets),
            KindPairs.of(by_category, baskets, log_price),
            Families.of(data.products, stop_words, by_noun),
            Groups.of(Groups.numbers_of(path[:-1] for path in paths), best_sellers_first),
            _is_in_mixed_group(by_category, by_noun),
            log_price,
            Groups.numbers_of(product.title or product.key for product in data.products),
            has_prices=any(product.price for product in data.products),
            has_evidence=len(distinct(baskets.customer[baskets.sizes > 1])) >= _MIN_CUSTOMERS,
        )

    def proposals(self, context: Ints) -> Scores:
        """Returns best sellers of the kinds that go with the context, then its relatives, with repeats."""
        parts = [NO_SCORES]
        for product in context[-_PROPOSING_PRODUCTS:].tolist():
            found = []
            for kind in self.pairs.partners(int(self.categories.groups.number[product]), _PARTNER_KINDS):
                found.append(self.categories.groups.members_of(kind)[:_PROPOSALS])
            proposed = np.concatenate([*found, self.families.relatives(product, _PROPOSALS)])
            parts.append(Scores.of(proposed, np.zeros(len(proposed)), Reason.FOLLOWS, product))
        return Scores.joined(parts)

    def select(
        self, scores: Scores, context: Ints, is_partner: Mask, shown: int, is_filtered: bool
    ) -> Scores:
        """Drops substitutes and unrelated products, and moves doubtful ones to the end.

        `is_partner` (context, products) marks the pairs that several customers have ordered.
        If the shop has filtered the list, say by a category of accessories, no product in it is unrelated.
        """
        closeness = self.families.closeness(context, scores.product)
        fit = self._fit(scores, context, is_partner, closeness)
        rows = fit.argsort(kind="stable")
        if not is_filtered:
            rows = rows[fit[rows] != _Fit.UNRELATED.value]

        # In a category such as "Accessories", a case and a battery for one phone are no substitutes.
        is_same_noun = self.nouns.groups.same(context, scores.product)
        is_top_level = self.departments.number[context, None] < 0
        is_sibling = (closeness == Relation.MODEL.value) | (
            (closeness == Relation.RANGE.value) & is_top_level
        )
        is_sibling &= self.is_in_mixed_category[context, None]
        for kinds, is_exempt in ((self.nouns, is_partner), (self.categories, is_partner | is_sibling)):
            rows = rows[~kinds.is_excess(context, scores.product[rows], is_exempt[:, rows], shown)]

        # Two cards with one title look like a mistake.
        rows = rows[places_in_groups(self.title_numbers[scores.product[rows]]).argsort(kind="stable")]

        # A shared name has made it alike in words, but it is no alternative.
        goes_with = (scores.reason == Reason.ALIKE.value) & ~is_same_noun.any(0)
        return replace(scores, reason=np.where(goes_with, Reason.FOLLOWS.value, scores.reason))[rows]

    def _fit(self, scores: Scores, context: Ints, is_partner: Mask, closeness: Ints) -> Ints:
        """Returns each product's best `_Fit` with any product of the context."""
        products, kind = scores.product, self.categories.groups.number
        price_gap = self.log_price[products] - self.log_price[context, None]
        is_pair, suits_price = self.pairs.match(kind[context], kind[products], price_gap)
        is_relative = closeness > Relation.NONE.value
        if self.has_prices:
            # A brand's skis are no add-on to its snowboard, but its bindings are.
            is_relative &= (closeness > Relation.BRAND.value) | (price_gap <= _ADD_ON_PRICE_GAP)

        fit = np.full(is_pair.shape, _Fit.UNRELATED.value)  # (context, products)
        fit[is_relative | is_pair] = _Fit.DOUBTFUL.value
        fit[is_relative & self.departments.same(context, products)] = _Fit.RELATIVE.value
        fit[closeness == Relation.MODEL.value] = _Fit.RELATIVE.value
        if self.has_evidence:
            fit[(fit == _Fit.UNRELATED.value) & ~_IS_UNLINKED[scores.reason]] = _Fit.DOUBTFUL.value
            # Where anything may be ordered with anything, the algorithm knows best.
            fit[~self.pairs.is_predictable[kind[context]]] = _Fit.GOOD.value
            fit[self.categories.groups.same(context, products)] = _Fit.GOOD.value
        fit[is_partner | suits_price] = _Fit.GOOD.value
        return fit.min(0)


def _is_in_mixed_group(categories: Groups, nouns: Groups) -> Mask:
    """Returns (products,): whether no noun names even half of the products of each one's category."""
    noun_size = np.append(np.diff(nouns.bounds), 0)[nouns.number]
    largest = np.zeros(len(categories) + 1, int)  # the last is for no category
    np.maximum.at(largest, categories.number, noun_size)
    return (2 * largest < np.append(np.diff(categories.bounds), 0))[categories.number]


def log_prices(products: Sequence[Product]) -> Floats:
    """Returns (products,). A product with no price gets the median."""
    price = np.array([product.price or 0 for product in products], float)
    is_priced = (price > 0) & np.isfinite(price)
    price[~is_priced] = np.median(price[is_priced]) if is_priced.any() else 1
    return np.log(price).astype(np.float32)
