"""What every model knows of the products, whichever algorithm made it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.arrays.top_k import among
from recommender.engine.arrays.vocabulary import Vocabulary
from recommender.engine.data import Dataset, Ints, Mask, Product
from recommender.engine.exclusions import excluded_kinds, is_dislike
from recommender.engine.filters import SEPARATOR, ProductFilter
from recommender.engine.items.baskets import Baskets
from recommender.engine.items.claims import Claims
from recommender.engine.items.complements import Complements
from recommender.engine.items.filter_index import FilterIndex
from recommender.engine.items.hubs import Hubs
from recommender.engine.items.new_items import NewItems
from recommender.engine.items.sexes import sexes_of, suits
from recommender.engine.items.text_index import TextIndex, near_copies, title_bits
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Purpose, Reason
from recommender.engine.text.terms import term_hashes

_RARE_REPEATS = 0.01
_COMPARED = 200
_EARLIER = np.tri(_COMPARED, k=-1, dtype=bool)


def has_repeats(data: Dataset) -> bool:
    """Whether the shop's customers come back for the same product."""
    outcomes = data.events[data.events.is_outcome]
    pairs = outcomes.customer.astype(np.int64) * len(data.products) + outcomes.product
    _, counts = np.unique(pairs, return_counts=True)
    return bool(np.count_nonzero(counts > 1) > _RARE_REPEATS * len(counts))


def unwanted(query: Query, repeats: bool) -> Ints:
    """Returns the products that the list must not hold, by the query's own word or by its history."""
    history = query.history
    is_excluded = is_dislike(history.rating)
    for kind in excluded_kinds(query.purpose, repeats):
        is_excluded |= history.kind == kind.value
    return np.concatenate([query.context, query.excluded, history.product[is_excluded]])


@dataclass(frozen=True, eq=False)
class ItemIndex:
    vocabulary: Vocabulary
    fitted: int  # products from this position on came with a refresh
    event_count: int  # at the fit, with those that a sample left out
    repeats: bool
    text_index: TextIndex  # of the fitted products
    titles: NDArray[np.uint64]  # by product
    sexes: Ints  # by product
    categories: Ints  # by product: a hash of its main path
    filters: FilterIndex
    new_items: NewItems
    claims: Claims
    complements: Complements
    hubs: Hubs = field(default_factory=Hubs.none)  # they depend on the algorithm, so `Model.fit` adds them

    @classmethod
    def of(cls, data: Dataset) -> Self:
        products = data.products
        text_index = TextIndex.of(products)
        baskets = Baskets.of(data.events)
        return cls(
            Vocabulary.of(product.key for product in products),
            len(products),
            round(len(data.events) / data.sample_share),
            has_repeats(data),
            text_index,
            title_bits(products),
            sexes_of(products),
            _category_hashes(products),
            FilterIndex.of(products),
            NewItems.of(data, text_index),
            Claims.of(data, baskets),
            Complements.of(data, baskets),
        )

    def extended(self, increment: Dataset) -> Self:
        known = len(self.vocabulary)
        items = replace(
            self,
            new_items=self.new_items.extended(increment, known, self.text_index),
            claims=self.claims.extended(increment),
            filters=FilterIndex.of(increment.products),  # a known product may have gained a size
        )
        if len(increment.products) == known:
            return items
        return replace(
            items,
            vocabulary=Vocabulary.of(product.key for product in increment.products),
            titles=np.concatenate([self.titles, title_bits(increment.products[known:])]),
            sexes=np.concatenate([self.sexes, sexes_of(increment.products[known:])]),
            categories=np.concatenate([self.categories, _category_hashes(increment.products[known:])]),
        )

    def candidates(self, product_filter: ProductFilter, keys: Sequence[str] | None = None) -> Mask | None:
        """Returns `Query.candidates` for the products that pass a filter and, if given, are among `keys`."""
        if keys is None:
            return self.filters.matching(product_filter) if product_filter else None
        is_given = np.zeros(len(self.vocabulary), bool)
        is_given[self.known_positions(keys)] = True
        return is_given & self.filters.matching(product_filter)

    def matching_keys(self, product_filter: ProductFilter, count: int) -> list[str]:
        """Returns the keys of up to `count` products that pass a filter."""
        return self.vocabulary.keys(np.flatnonzero(self.filters.matching(product_filter))[:count])

    def known_positions(self, keys: Sequence[str]) -> Ints:
        positions = self.vocabulary.positions(keys)
        return positions[positions >= 0]

    def allows(self, products: Ints, query: Query) -> Mask:
        allowed = ~among(products, unwanted(query, self.repeats))
        if query.candidates is not None:
            allowed &= query.candidates[products]
        return allowed

    def diversified(self, scores: Scores, shown: int, diversity: float) -> Scores:
        """Moves to the end each product that comes after too many near-copies of it."""
        most = max(1, round(shown * (1 - diversity)))
        if most >= min(shown, len(scores)):
            return scores
        copies = near_copies(self.titles.take(scores.product[:_COMPARED], 0))
        excess = np.zeros(len(scores), np.intp)
        excess[:_COMPARED] = (copies & _EARLIER[: len(copies), : len(copies)]).sum(1) // most
        return scores[excess.argsort(kind="stable")] if excess.any() else scores

    def with_newcomer(self, scores: Scores, shown: int, asked: Query, query: Query) -> Scores:
        """Gives the last shown slot, if not the only one, to the new product that suits the list best."""
        place = min(shown - 1, len(scores))
        if query.purpose is Purpose.SIMILAR:
            liked = query.context
        elif query.purpose is Purpose.COMPLEMENTS:
            liked = scores.product[:shown]  # what is like the history may be a substitute
        else:
            liked = np.concatenate([scores.product, query.history.product[query.history.shows_interest]])
        fitting = self.new_items.fitting(liked, query.now)
        fitting = fitting[self._belong(fitting, scores.product[:place], query)]
        fitting = fitting[self.allows(fitting, asked) & ~among(fitting, scores.product[:place])][:1]
        if place < 1 or not len(fitting):
            return scores
        newcomer = Scores.of(fitting, scores.score[place - 1 : place], Reason.NEW)
        rest = scores[place:]
        return Scores.joined([scores[:place], newcomer, rest[rest.product != fitting[0]]])[: query.count]

    def _belong(self, newcomers: Ints, listed: Ints, query: Query) -> Mask:
        """Returns which newcomers belong in a list. No ranker has judged them, and words prove little."""
        beside = query.context if len(query.context) else listed
        belongs = suits(self.sexes[newcomers], self.sexes[beside])
        if query.purpose is Purpose.SIMILAR:
            belongs &= np.isin(self.categories[newcomers], self.categories[beside])
        return belongs


def _category_hashes(products: Sequence[Product]) -> Ints:
    paths = (SEPARATOR.join(product.categories).casefold() for product in products)
    return np.array(term_hashes(paths), np.uint32)
