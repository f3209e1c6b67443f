"""Stage 5, filter: drops the candidates that a list must not show, judging by the shop's live products.

Every candidate passes through here, whether a model, a fallback or a pin brought it.
"""

from collections.abc import Iterable

from recommender.core.db import db_timeout
from recommender.engine.exclusions import excluded_kinds, is_dislike
from recommender.engine.terms import Purpose, Suggestion
from recommender.models import Event, Rating
from recommender.serving.cards import Card
from recommender.serving.request import ListRequest
from recommender.serving.stock import Stock


class ListFilter:
    """The filters of one list."""

    def __init__(self, request: ListRequest, stock: Stock, shop_has_repeats: bool) -> None:
        self.request = request
        self.stock = stock
        self.shop_has_repeats = shop_has_repeats

    def cards(self, candidates: list[Suggestion], taken: set[str], *, is_filler: bool = False) -> list[Card]:
        """Returns a card for each candidate that passes, in their order. `taken` is on the page already."""
        # The filters that need only a key go first, so that fewer products are loaded.
        unwanted = taken | self.request.exclude
        candidates = [candidate for candidate in candidates if candidate.key not in unwanted]
        if not candidates:
            return []
        excluded = self.excluded_by_history([candidate.key for candidate in candidates])
        candidates = [candidate for candidate in candidates if candidate.key not in excluded]

        self.stock.load(keys_to_load(candidates))
        cards = [Card(candidate, self.stock, is_filler) for candidate in candidates]
        return [card for card in cards if self._accepts(card)]

    def _accepts(self, card: Card) -> bool:
        """Whether the live product is available, and passes the request's own filters."""
        if card.product is None:
            return False
        product_filter = self.request.product_filter
        return not product_filter or product_filter.accepts(card.item)

    def excluded_by_history(self, keys: list[str]) -> set[str]:
        """Returns at least those of the products that this kind of list must not offer this person."""
        purpose = self.request.purpose
        if purpose is Purpose.RECENTLY_VIEWED:
            return set()
        shopper = self.request.shopper
        history = shopper.history
        if purpose is Purpose.DISCOVER and history.is_cut_short:
            return _known_among(shopper.person, keys)

        excluded = history.products_with(excluded_kinds(purpose, self.shop_has_repeats))
        excluded |= history.withdrawn
        for key, rating in history.ratings.items():
            if is_dislike(rating):
                excluded.add(key)
        return excluded


def keys_to_load(candidates: Iterable[Suggestion]) -> set[str]:
    """Returns the candidates' keys, and those of the products that their reasons name."""
    keys = set()
    for candidate in candidates:
        keys.add(candidate.key)
        keys.add(candidate.because)
    return keys


def _known_among(person: str, keys: list[str]) -> set[str]:
    """Returns those of the products that the person has any event with, however long ago."""
    events, ratings = (model.objects.filter(person=person, product__in=keys) for model in (Event, Rating))
    with db_timeout():
        return set(events.values_list("product", flat=True).union(ratings.values_list("product")))
