"""Stage 6, rules: applies the owner's rules, to products as the shop describes them now.

A rule is of one of four sorts. A filter narrows the candidates before they are ranked. After that a pin puts
a product first, a mover changes its rank, and a limit refuses it.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core import config_cache
from recommender.core.db import batched
from recommender.core.products import by_key, key_of
from recommender.engine.filters import (
    SEPARATOR,
    Between,
    Condition,
    OneOf,
    ProductFilter,
    numbers_of,
    value_key,
    values_of,
)
from recommender.engine.terms import Reason
from recommender.models import Rule, StoredProduct
from recommender.serving.cards import Card
from recommender.serving.request import ListRequest
from recommender.serving.stock import Stock

Action = Rule.Action

_BOOST_FACTOR = 5  # a boosted product's rank is divided by this
_STRENGTH_OF_A_BOOST = 50
_GROUP_PIN_CANDIDATES = 20  # products tried for a pinned brand or category that no candidate matches
_GROUP_PIN_SEARCH = 400  # of the group's products, among which those are looked for
_EXTRA_CANDIDATES = 50  # for rules that choose among, or remove, many products


class Rules:
    """The rules that hold for one list at this moment."""

    def __init__(self, request: ListRequest) -> None:
        self.pins: list[Rule] = []
        self.movers: list[Rule] = []
        self.limits: list[Rule] = []
        self.favours: list[Rule] = []
        self.filters: list[Rule] = []
        for rule in _rules_for(request):
            if rule.action in (Action.ONLY, Action.SAME, Action.DEARER):
                self.filters.append(rule)
            elif rule.action == Action.FAVOUR:
                self.favours.append(rule)
            elif rule.action in _LIMITS:
                self.limits.append(rule)
            elif rule.action in (Action.BOOST, Action.BURY):
                self.movers.append(rule)
            elif not request.purpose.is_own_history:  # such a list takes no other product
                self.pins.append(rule)
        self.product_filter = filter_of(self.filters, request)

    @property
    def extra_candidates(self) -> int:
        """How many more candidates these rules need than the list holds."""
        names_a_group = any(not rule.product for rule in (*self.pins, *self.limits))
        return _EXTRA_CANDIDATES if self.movers or self.favours or names_a_group else 0

    @property
    def pin_candidates(self) -> list[str]:
        """The keys of products that the pins may take, even if no model suggests them."""
        keys = []
        for rule in self.pins:
            if rule.product:
                keys.append(rule.product)
            else:
                keys += _group_pin_candidates().get(rule.pk, [])
        return keys

    def reorder(self, cards: list[Card], pinnable: list[Card]) -> tuple[list[Card], list[Card]]:
        """Returns the cards in their new order, and apart from them those that are buried.

        Those of `pinnable` that a pin takes come first, whether or not they are among `cards`.
        """
        if not (self.pins or self.movers or self.favours):
            return cards, []
        pinned = self._pin(pinnable)
        unpinned = [card for card in cards if card.key not in pinned]
        for rule in self.favours:
            unpinned = _favoured(rule, unpinned)
        ranks: dict[Card, float] = {}
        buried = []
        for rank, card in enumerate(unpinned, 1):
            card.rules = tuple(rule for rule in self.movers if _matches(rule, card))
            if any(rule.action == Action.BURY for rule in card.rules):
                buried.append(card)
            elif card.rules:
                ranks[card] = boosted_rank(rank)
            else:
                ranks[card] = rank
        return [*pinned.values(), *sorted(ranks, key=ranks.__getitem__)], buried

    def refusing_rule(self, card: Card, chosen: list[Card]) -> Rule | None:
        """Returns the rule that keeps a card from joining those chosen so far, if one does."""
        for rule in self.limits:
            if _matches(rule, card) and _LIMITS[rule.action](rule, card, chosen):
                return rule
        return None

    def blocks(self, card: Card) -> bool:
        return any(rule.action == Action.BLOCK and _matches(rule, card) for rule in self.limits)

    def may_pin(self, rule: Rule, card: Card) -> bool:
        return _matches(rule, card) and self.refusing_rule(card, []) is None

    def leave_companions_to(self, other: "Rules") -> None:
        """Drops the companions that another list of the page also has, unless they name this placement."""
        theirs = {rule.product for rule in other.pins if rule.action == Action.COMPANION}
        kept = []
        for rule in self.pins:
            if rule.action != Action.COMPANION or rule.placement_id or rule.product not in theirs:
                kept.append(rule)
        self.pins = kept

    def _pin(self, cards: list[Card]) -> dict[str, Card]:
        """Gives each pin the first card that it matches, and returns those cards by key."""
        pinned: dict[str, Card] = {}
        for rule in self.pins:
            for card in cards:
                if card.key in pinned or not self.may_pin(rule, card):
                    continue
                card.suggestion = card.suggestion._replace(reason=Reason.PICKED, because="")
                card.is_filler = False
                card.rules = (rule,)
                pinned[card.key] = card
                break
        return pinned


def boosted_rank(rank: int) -> float:
    """Returns the rank that a boost gives. The half puts a product ahead of another of equal rank."""
    return rank / _BOOST_FACTOR - 0.5


def favoured_ranks(rule: Rule, numbers: Sequence[float | None]) -> list[float]:
    """Returns new ranks for a list, given each product's number. A product with none counts as the lowest.

    Only the order of the numbers matters, so their unit does not, and neither does an outlier.
    """
    ascending = sorted(number for number in numbers if number is not None)
    below_highest = bisect_left(ascending, ascending[-1]) if ascending else 0
    ranks = []
    for rank, number in enumerate(numbers, 1):
        height = 0.0  # from 0 for the lowest number to 1 for the highest
        if number is not None:
            height = bisect_left(ascending, number) / below_highest if below_highest else 1.0
        ranks.append(rank / _BOOST_FACTOR ** (height * (rule.strength or 0) / _STRENGTH_OF_A_BOOST))
    return ranks


def _favoured(rule: Rule, cards: list[Card]) -> list[Card]:
    numbers = [max(numbers_of(card.item, rule.attribute), default=None) for card in cards]
    ranks = dict(zip(cards, favoured_ranks(rule, numbers), strict=True))
    return sorted(cards, key=ranks.__getitem__)


def filter_of(rules: list[Rule], request: ListRequest) -> ProductFilter:
    """Returns the conditions of the rules that narrow a list.

    A cart is compared by any of its values, and by its dearest product. If it has none, the rule is idle.
    """
    context = []
    if request.purpose.needs_products and any(rule.action != Action.ONLY for rule in rules):
        context = [get_catalog().describe(product) for product in by_key(request.context).values()]

    conditions: list[Condition] = []
    for rule in rules:
        if rule.action == Action.ONLY:
            conditions += rule.target.conditions
        elif rule.action == Action.SAME:
            values = [value for item in context for value in values_of(item, rule.attribute)]
            if values:
                conditions.append(OneOf(rule.attribute, frozenset(map(value_key, values))))
        else:
            prices = [float(item.price) for item in context if item.price is not None]
            if prices:
                conditions.append(Between("price", low=math.nextafter(max(prices), math.inf)))
    return ProductFilter(tuple(conditions), is_shop_wide=all(rule.placement_id is None for rule in rules))


def _matches(rule: Rule, card: Card) -> bool:
    """Whether the card's product is among those that the rule is about."""
    if rule.product and rule.product != card.key:
        return False
    return rule.matches_item(card.item)


def _always(rule: Rule, card: Card, chosen: list[Card]) -> bool:
    return True


def _is_outside_price_range(rule: Rule, card: Card, chosen: list[Card]) -> bool:
    return rule.is_outside_price_range(card.item.price)


def _is_over_cap(rule: Rule, card: Card, chosen: list[Card]) -> bool:
    counts: Counter[str] = Counter()
    for other in chosen:
        if _matches(rule, other):
            counts.update(_capped_groups(rule, other))
    return any(counts[group] >= (rule.limit or 1) for group in _capped_groups(rule, card))


def _capped_groups(rule: Rule, card: Card) -> set[str]:
    """Returns the groups in which a cap counts a product that it matches."""
    if rule.attribute and not rule.value:
        return set(map(value_key, values_of(card.item, rule.attribute)))
    if rule.category or rule.attribute:
        return {"all that match"}
    path = SEPARATOR.join(card.item.categories)
    return {value_key(path)} if path else set()


# For each limit: whether it refuses a card that it matches, given the cards chosen so far.
_LIMITS: dict[str, Callable[[Rule, Card, list[Card]], bool]] = {
    Action.BLOCK: _always,
    Action.PRICE: _is_outside_price_range,
    Action.CAP: _is_over_cap,
}


def _rules_for(request: ListRequest) -> Iterator[Rule]:
    """Yields the owner's active rules for a list, and then the catalogue's hand-picked companions."""
    context = request.context if request.purpose.needs_products else ()
    enabled = _enabled_rules()
    for key in ("", *context):
        for rule in enabled.get(key, ()):
            if rule.placement_id in (None, request.placement.pk) and rule.is_active(timezone.now()):
                yield rule
    if context:
        for companion in get_catalog().companions(context):
            yield Rule(action=Action.COMPANION, product=key_of(companion))


@config_cache.cached
def _enabled_rules() -> dict[str, list[Rule]]:
    """A shop may have thousands of companions, so they are filed by product. All others are under ""."""
    rules: dict[str, list[Rule]] = {}
    for rule in Rule.objects.filter(enabled=True):
        key = rule.beside if rule.action == Action.COMPANION else ""
        rules.setdefault(key, []).append(rule)
    return rules


@config_cache.cached
def _group_pin_candidates() -> dict[int, list[str]]:
    """Returns some product keys for each rule that pins a group of products, by the rule's primary key."""
    candidates = {}
    for rule in _enabled_rules().get("", ()):
        if rule.action == Action.PIN and not rule.product:
            candidates[rule.pk] = _available_members(rule.target)
    return candidates


def _available_members(group: ProductFilter) -> list[str]:
    """Returns some of a group's products, as far as possible those that anyone may be shown now."""
    keys = StoredProduct.keys_matching(group, _GROUP_PIN_SEARCH)
    stock = Stock(None)
    available = []
    for batch in batched(keys, 2 * _GROUP_PIN_CANDIDATES):
        stock.load(batch)
        available += [key for key in batch if stock.product(key) is not None]
        if len(available) >= _GROUP_PIN_CANDIDATES:
            break
    # A shop may show nothing without a request.
    return (available or keys)[:_GROUP_PIN_CANDIDATES]
