"""Applies the owner's rules. They look at products as the shop describes them now."""

from collections import Counter

from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core import config_cache
from recommender.core.products import key_of
from recommender.models import Listing, Rule
from recommender.serving.asks import Ask
from recommender.serving.cards import Card

Action = Rule.Action

_PINS = (Action.PIN, Action.COMPANION)
_MOVERS = (Action.BOOST, Action.BURY)
_BOOST = 5  # a boosted product's rank is divided by this
_GROUP_PICKS = 20  # products tried for a pinned brand or category that no candidate matches


class Rules:
    """The rules that hold for one list at this moment."""

    def __init__(self, ask: Ask) -> None:
        by_companion = _enabled_rules()
        besides = ask.context if ask.purpose.needs_products else ()
        rules = [rule for key in ("", *besides) for rule in by_companion.get(key, ())]
        here = None, ask.placement.pk
        rules = [rule for rule in rules if rule.placement_id in here and rule.is_active(timezone.now())]
        if besides:
            picked = get_catalog().companions(besides)
            rules += [Rule(action=Action.COMPANION, product=key_of(pick)) for pick in picked]
        # A list of the person's own history takes no other product.
        self.pins = [rule for rule in rules if rule.action in _PINS and not ask.purpose.is_own_history]
        self.movers = [rule for rule in rules if rule.action in _MOVERS]
        self.limits = [rule for rule in rules if rule.action not in (*_PINS, *_MOVERS)]

    @property
    def need_choice(self) -> bool:
        """Whether it is worth having many more candidates than the list holds."""
        return bool(self.movers) or any(not rule.product for rule in (*self.pins, *self.limits))

    @property
    def picks(self) -> list[str]:
        """The products to have at hand for the pins."""
        groups = ([rule.product] if rule.product else _group_picks().get(rule.pk, []) for rule in self.pins)
        return [key for group in groups for key in group]

    def arrange(self, cards: list[Card], picks: list[Card]) -> tuple[list[Card], list[Card]]:
        """The cards in their new order, pins first, and apart from them those that are buried."""
        if not picks and not self.movers:
            return cards, []
        pinned = self._pinned([*cards, *picks]) if picks else {}
        places, buried = {}, []
        for rank, card in enumerate((card for card in cards if card.key not in pinned), 1):
            card.rules = tuple(rule for rule in self.movers if _matches(rule, card))
            if any(rule.action == Action.BURY for rule in card.rules):
                buried.append(card)
            else:
                places[card] = rank / _BOOST - 0.5 if card.rules else rank
        return [*pinned.values(), *sorted(places, key=places.__getitem__)], buried

    def _pinned(self, cards: list[Card]) -> dict[str, Card]:
        """Each pin takes the first card that it matches."""
        pinned: dict[str, Card] = {}
        for rule in self.pins:
            matching = (card for card in cards if card.key not in pinned and _matches(rule, card))
            if card := next((card for card in matching if not self.refusal(card, [])), None):
                card.mark_picked()
                card.rules, pinned[card.key] = (rule,), card
        return pinned

    def blocks(self, card: Card) -> bool:
        return any(rule.action == Action.BLOCK and _matches(rule, card) for rule in self.limits)

    def refusal(self, card: Card, chosen: list[Card]) -> Rule | None:
        """The rule that keeps a card from joining those chosen so far, if one does."""
        for rule in self.limits:
            if _refuses(rule, card, chosen):
                return rule
        return None


def _refuses(rule: Rule, card: Card, chosen: list[Card]) -> bool:
    match rule.action:
        case Action.BLOCK:
            return _matches(rule, card)
        case Action.PRICE if _matches(rule, card) and (price := card.item.price) is not None:
            return price < (rule.min_price or 0) or (rule.max_price is not None and price > rule.max_price)
        case Action.CAP if _matches(rule, card) and (group := _group(rule, card)):
            return Counter(_group(rule, one) for one in chosen if _matches(rule, one))[group] >= (
                rule.limit or 1
            )
    return False


def _group(rule: Rule, card: Card) -> str:
    """What a cap counts: the category that it names, or else each product's narrowest."""
    return rule.category or next(reversed(card.item.categories), "")


def _matches(rule: Rule, card: Card) -> bool:
    return (
        (not rule.product or rule.product == card.key)
        and (not rule.brand or rule.brand.casefold() == card.item.brand.casefold())
        and (not rule.category or is_in_category(card, rule.category))
    )


def is_in_category(card: Card, category: str) -> bool:
    return category.casefold() in map(str.casefold, card.item.categories)


@config_cache.cached
def _enabled_rules() -> dict[str, list[Rule]]:
    """A shop may have thousands of companions, so they are filed by product. All others are under ""."""
    rules: dict[str, list[Rule]] = {}
    for rule in Rule.objects.filter(enabled=True):
        rules.setdefault(rule.beside if rule.action == Action.COMPANION else "", []).append(rule)
    return rules


@config_cache.cached
def _group_picks() -> dict[int, list[str]]:
    pins = [rule for rule in _enabled_rules().get("", ()) if rule.action == Action.PIN and not rule.product]
    return {rule.pk: Listing.keys_in(rule.brand, rule.category, _GROUP_PICKS) for rule in pins}
