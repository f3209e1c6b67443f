"""Stage 7, allocate: shares a page's products out among its lists, so that none is shown twice."""

from collections.abc import Sequence
from dataclasses import replace

from recommender.engine.terms import Reason
from recommender.models import Fallback
from recommender.serving.cards import Card, CardList
from recommender.serving.filter import ListFilter, keys_to_load
from recommender.serving.request import ListRequest
from recommender.serving.retrieve import Retriever, unscored
from recommender.serving.rules import Rules
from recommender.serving.stock import Stock

_MAX_TAKEN_MARGIN = 30  # of the products already on a page, few are among a list's candidates


class ListBuilder:
    """One list in the making. It draws candidates through the filters and the rules until it is full."""

    def __init__(self, request: ListRequest, stock: Stock, contested: int = 0) -> None:
        """`contested` is how many of its candidates the rest of the page may take first."""
        self.request = request
        self.stock = stock
        self.rules = Rules(request)
        if self.rules.product_filter:
            request = replace(request, product_filter=request.product_filter & self.rules.product_filter)
        self.retriever = Retriever(request, contested + self.rules.extra_candidates)
        self.filter = ListFilter(request, stock, self.retriever.ranker.shop_has_repeats)
        self.pin_candidates = unscored(self.rules.pin_candidates, Reason.PICKED)
        self.result = CardList(self.request, self.retriever.ranker.algorithm)

    def first_keys(self) -> set[str]:
        """Returns the keys of the products that `fill` will need first."""
        return keys_to_load([*self.retriever.first_batch, *self.pin_candidates])

    def fill(self, taken: set[str]) -> None:
        """Fills `result` with products that are not in `taken`, and adds them to it."""
        pin_cards = self.filter.cards(self.pin_candidates, taken)
        all_buried: list[Card] = []
        for candidates, is_filler in self.retriever.batches(self.stock):
            cards = self.filter.cards(candidates, taken, is_filler=is_filler)
            cards, buried = self.rules.reorder(cards, pin_cards)
            self._take(cards, taken)
            if self.result.is_full:
                break
            pin_cards = []
            all_buried += buried
        self._take(all_buried, taken)
        if any(card.is_filler for card in self.result.cards):
            self.result.fallback = self.retriever.ranker.fallback or Fallback.SHORT.value

    def _take(self, cards: list[Card], taken: set[str]) -> None:
        result = self.result
        for card in cards:
            if result.is_full:
                return
            if card.key in taken:
                continue
            rule = self.rules.refusing_rule(card, result.cards)
            if rule is None:
                result.cards.append(card)
                taken.add(card.key)
            elif all(card.key != removed.key for removed in result.removed):
                card.rules = (rule,)
                result.removed.append(card)


def plan_page(requests: Sequence[ListRequest], stock: Stock, taken: set[str]) -> list[ListBuilder]:
    """Returns a builder for each of a page's lists, in the order in which they choose their products."""
    builders = []
    contested = min(len(taken) - 1, _MAX_TAKEN_MARGIN)  # no model suggests the page's own product
    for request in sorted(requests, key=_choosing_order):
        builders.append(ListBuilder(request, stock, contested))
        contested += request.count
    return builders


def allocate(builders: Sequence[ListBuilder], taken: set[str]) -> None:
    """Fills a page's lists. Each takes the best products that those before it have left."""
    for builder in builders:
        builder.fill(taken)


def _choosing_order(request: ListRequest) -> int:
    """The lists with the fewest products to choose from choose first."""
    if request.purpose.is_own_history:
        return 0
    if request.purpose.needs_products:
        return 1
    return 2
