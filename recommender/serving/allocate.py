"""Stage 7, allocate: shares a page's products out among its lists, so that none is shown twice.

A product goes to the list with the best claim on it, wherever that list stands on the page:

1. the list in which a rule pins it;
2. a list whose own model or history suggests it, in `_choosing_order`, except that the alternatives leave
   the complements theirs (`_settle_rivals`);
3. a list that is still short, and takes it from a fallback.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from recommender.engine.terms import Purpose, Reason, Suggestion
from recommender.models import Fallback, Rule
from recommender.serving.cards import Card, CardList
from recommender.serving.filter import ListFilter, keys_to_load
from recommender.serving.request import ListRequest
from recommender.serving.retrieve import Retriever, unscored
from recommender.serving.rules import Rules
from recommender.serving.stock import Stock, spares_for

_MAX_TAKEN_MARGIN = 30  # of the products already on a page, few are among a list's candidates

# The lists with the fewest products to choose from choose first. Any others follow in the page's order.
_TURNS = {Purpose.BUY_AGAIN: 0, Purpose.RECENTLY_VIEWED: 0, Purpose.SIMILAR: 1, Purpose.COMPLEMENTS: 2}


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
        self._pin_cards: list[Card] = []
        self._is_first_batch = True  # pins choose only from that one, and from their own cards
        self._reserved: set[str] = set()  # these count as taken until it is this list's turn
        self._conceded: set[str] = set()
        self._buried: list[Card] = []

    def trim_first_batch(self, likely_taken: set[str]) -> None:
        """Ends the first batch once it holds enough products that no earlier list is likely to take.

        Fewer products are then loaded, and the list stays the same, since the next batch brings the rest.
        Adds the batch to `likely_taken`.
        """
        retriever = self.retriever
        # Rules that move products choose within a batch, so theirs stays whole.
        if not self.rules.extra_candidates:
            wanted = self.request.count + spares_for(self.request.count)
            free = [rank for rank, one in enumerate(retriever.first_batch, 1) if one.key not in likely_taken]
            if len(free) > wanted:
                retriever.first_batch_size = free[wanted - 1]
        likely_taken.update(candidate.key for candidate in retriever.first_batch)

    def first_keys(self) -> set[str]:
        """Returns the keys of the products that this list will need first."""
        return keys_to_load([*self.retriever.first_batch, *self.pin_candidates])

    def load_pins(self, taken: set[str]) -> None:
        if self.pin_candidates:
            self._pin_cards = self.filter.cards(self.pin_candidates, taken)

    def reserve_pin(self, rule: Rule, taken: set[str]) -> None:
        """Keeps a pinned product from the lists that choose before this one, if this one can show it."""
        if rule.product in taken or len(self._reserved) >= self.request.count:
            return
        for card in self._pin_cards:
            if card.key == rule.product and self.rules.may_pin(rule, card):
                self._reserved.add(card.key)
                taken.add(card.key)

    def concede(self, keys: set[str]) -> None:
        """Leaves these candidates to a list that chooses later."""
        self._conceded |= keys
        self.retriever.put_last(keys)

    def take_own(self, taken: set[str]) -> None:
        """Takes the pins, and the best of the list's own candidates that are not in `taken`."""
        taken -= self._reserved
        self._pin_cards = [card for card in self._pin_cards if card.key not in taken]
        left_to_others = self._conceded - taken - self._reserved
        taken |= left_to_others
        self._draw(self.retriever.own_batches(self.stock), taken, is_filler=False)
        taken -= left_to_others

    def fill_up(self, taken: set[str]) -> None:
        """Fills a short list from the fallbacks, and then with buried products."""
        if self.result.is_full:
            return
        self._draw(self.retriever.fallback_batches(self.stock), taken, is_filler=True)
        self._take(self._buried, taken)
        if any(card.is_filler for card in self.result.cards):
            self.result.fallback = self.retriever.ranker.fallback or Fallback.SHORT.value

    def _draw(self, batches: Iterable[list[Suggestion]], taken: set[str], *, is_filler: bool) -> None:
        for candidates in batches:
            cards = self.filter.cards(candidates, taken, is_filler=is_filler)
            pinnable = [*cards, *self._pin_cards] if self._is_first_batch else []
            self._is_first_batch = False
            cards, buried = self.rules.reorder(cards, pinnable)
            self._take(cards, taken)
            if self.result.is_full:
                return
            self._buried += buried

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
    """Returns a builder for each of a page's lists, in the page's order."""
    builders = {}
    contested = min(len(taken) - 1, _MAX_TAKEN_MARGIN)  # no model suggests the page's own product
    for request in sorted(requests, key=_choosing_order):
        builders[request] = ListBuilder(request, stock, contested)
        contested += request.count
    return [builders[request] for request in requests]


def allocate(builders: Sequence[ListBuilder], taken: set[str]) -> None:
    """Fills a page's lists, whose first candidates are ranked already, and adds their products to `taken`."""
    _settle_rivals(builders)
    in_turn = sorted(builders, key=lambda builder: _choosing_order(builder.request))
    likely_taken = set(taken)
    for builder in in_turn:
        builder.trim_first_batch(likely_taken)
    load_first_candidates(builders)

    _reserve_pins(builders, taken)
    for builder in in_turn:
        builder.take_own(taken)
    for builder in in_turn:
        builder.fill_up(taken)


def claimed_by_rules(request: ListRequest) -> set[str]:
    """Returns the products that rules send to this very list. It is for a list made apart from its page."""
    keys = set()
    for rule in Rules(request).pins:
        is_complement = rule.action == Rule.Action.COMPANION and request.purpose is Purpose.COMPLEMENTS
        if rule.product and (rule.placement_id or is_complement):
            keys.add(rule.product)
    return keys


def _settle_rivals(builders: Sequence[ListBuilder]) -> None:
    """Divides up the products that are candidates both as alternatives and as complements.

    An accessory is like its product in words, and another colour is often in the same order.
    """
    similar_lists = [builder for builder in builders if builder.request.purpose is Purpose.SIMILAR]
    complement_lists = [builder for builder in builders if builder.request.purpose is Purpose.COMPLEMENTS]
    for similar, complements in product(similar_lists, complement_lists):
        if similar.request.count and complements.request.count:
            similar.rules.leave_companions_to(complements.rules)
            look_alikes = {one.key for one in complements.retriever.ranked if one.reason is Reason.ALIKE}
            if look_alikes:
                complements.retriever.put_last(look_alikes)
            similar.concede(_better_as_complements(complements, similar) - look_alikes)


def _better_as_complements(complements: ListBuilder, similar: ListBuilder) -> set[str]:
    """Returns the best complements that are ordered with the product, or rank no higher as alternatives."""
    rank_as_similar = {one.key: rank for rank, one in enumerate(similar.retriever.ranked)}
    keys = set()
    for rank, candidate in enumerate(complements.retriever.ranked[: complements.request.count]):
        if candidate.reason is Reason.TOGETHER or rank <= rank_as_similar.get(candidate.key, rank):
            keys.add(candidate.key)
    return keys


def load_first_candidates(builders: Sequence[ListBuilder]) -> None:
    """Asks the shop's database once, for all the lists' first candidates."""
    keys: set[str] = set()
    for builder in builders:
        keys |= builder.first_keys()
    if builders:
        builders[0].stock.load(keys)


def _reserve_pins(builders: Sequence[ListBuilder], taken: set[str]) -> None:
    """A pin for one placement goes there. A pin for all goes to the page's first list that can show it."""
    pins = []
    for builder in builders:
        builder.load_pins(taken)
        pins += [(builder, rule) for rule in builder.rules.pins]
    for builder, rule in sorted(pins, key=lambda pin: pin[1].placement_id is None):
        builder.reserve_pin(rule, taken)


def _choosing_order(request: ListRequest) -> int:
    return _TURNS.get(request.purpose, len(_TURNS))
