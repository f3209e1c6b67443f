"""Stage 6, rules: applies the owner's rules, to products as the shop describes them now.

A rule is of one of three sorts. A pin puts a product first, a mover changes its rank, and a limit refuses it.
"""

from collections.abc import Callable, Iterator

from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core import config_cache
from recommender.core.products import key_of
from recommender.engine.terms import Reason
from recommender.models import Listing, Rule
from recommender.serving.cards import Card
from recommender.serving.request import ListRequest

Action = Rule.Action

_BOOST_FACTOR = 5  # a boosted product's rank is divided by this
_GROUP_PIN_CANDIDATES = 20  # products tried for a pinned brand or category that no candidate matches
_EXTRA_CANDIDATES = 50  # for rules that choose among, or remove, many products


class Rules:
    """The rules that hold for one list at this moment."""

    def __init__(self, request: ListRequest) -> None:
        self.pins: list[Rule] = []
        self.movers: list[Rule] = []
        self.limits: list[Rule] = []
        for rule in _rules_for(request):
            if rule.action in _LIMITS:
                self.limits.append(rule)
            elif rule.action in (Action.BOOST, Action.BURY):
                self.movers.append(rule)
            elif not request.purpose.is_own_history:  # such a list takes no other product
                self.pins.append(rule)

    @property
    def extra_candidates(self) -> int:
        """How many more candidates these rules need than the list holds."""
        names_a_group = any(not rule.product for rule in (*self.pins, *self.limits))
        return _EXTRA_CANDIDATES if self.movers or names_a_group else 0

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

    def reorder(self, cards: list[Card], pin_cards: list[Card]) -> tuple[list[Card], list[Card]]:
        """Returns the cards in their new order, pins first, and apart from them those that are buried."""
        if not pin_cards and not self.movers:
            return cards, []
        pinned = self._pin([*cards, *pin_cards]) if pin_cards else {}
        unpinned = [card for card in cards if card.key not in pinned]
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

    def _pin(self, cards: list[Card]) -> dict[str, Card]:
        """Gives each pin the first card that it matches, and returns those cards by key."""
        pinned: dict[str, Card] = {}
        for rule in self.pins:
            for card in cards:
                if card.key in pinned or not _matches(rule, card) or self.refusing_rule(card, []):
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
    category = _capped_category(rule, card)
    if not category:
        return False
    alike = [other for other in chosen if _matches(rule, other) and _capped_category(rule, other) == category]
    return len(alike) >= (rule.limit or 1)


def _capped_category(rule: Rule, card: Card) -> str:
    """Returns what a cap counts: the category that it names, or else the product's narrowest."""
    if rule.category:
        return rule.category
    categories = card.item.categories
    return categories[-1] if categories else ""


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
    """Returns some product keys for each rule that pins a brand or a category, by the rule's primary key."""
    candidates = {}
    for rule in _enabled_rules().get("", ()):
        if rule.action == Action.PIN and not rule.product:
            candidates[rule.pk] = Listing.keys_in(rule.brand, rule.category, _GROUP_PIN_CANDIDATES)
    return candidates
