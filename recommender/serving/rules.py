"""Applies the owner's rules. They look at products as the shop describes them now."""

from collections import Counter
from functools import cached_property

from django.utils import timezone

from recommender import live
from recommender.catalog import get_catalog
from recommender.models import Listing, Rule
from recommender.products import key_of
from recommender.serving.asks import Ask
from recommender.serving.cards import Card

Action = Rule.Action

_BOOST = 5  # a boosted product's rank is divided by this
_GROUP_PICKS = 5  # products tried for a pinned brand or category that no candidate matches


class Rules:
    """The rules that hold for one list at this moment."""

    def __init__(self, ask: Ask) -> None:
        self.ask, self.rules = ask, _enabled_rules()
        if self.rules:
            now, here = timezone.now(), (None, ask.placement.pk)
            self.rules = [rule for rule in self.rules if rule.placement_id in here and rule.is_active(now)]

    def _of(self, *actions: str) -> list[Rule]:
        return [rule for rule in self.rules if rule.action in actions]

    @cached_property
    def _pins(self) -> list[Rule]:
        """A list of the person's own history takes no other product."""
        if self.ask.purpose.is_own_history:
            return []
        pins = self._of(Action.PIN)
        if self.ask.purpose.needs_products and self.ask.context:
            pins += [rule for rule in self._of(Action.COMPANION) if rule.beside in self.ask.context]
            shop_picks = get_catalog().companions(self.ask.context)
            pins += [Rule(action=Action.COMPANION, product=key_of(pick)) for pick in shop_picks]
        return pins

    @property
    def picks(self) -> list[str]:
        """The products to have at hand for the pins."""
        return [
            key
            for rule in self._pins
            for key in ([rule.product] if rule.product else _group_picks()[rule.pk])
        ]

    def arrange(self, cards: list[Card], picks: list[Card]) -> list[Card]:
        """Pinned cards, then the rest with boosts and burials. A pin prefers a candidate to a pick."""
        pinned: dict[str, Card] = {}
        for rule in self._pins if picks else ():
            free = (
                card for card in (*cards, *picks) if card.key not in pinned and not self.refusal(card, [])
            )
            if card := next((card for card in free if _matches(rule, card)), None):
                card.mark_picked()
                card.rules, pinned[card.key] = (rule,), card
        return [*pinned.values(), *self._moved([card for card in cards if card.key not in pinned])]

    def _moved(self, cards: list[Card]) -> list[Card]:
        if not (movers := self._of(Action.BOOST, Action.BURY)):
            return cards
        places = {}
        for rank, card in enumerate(cards, 1):
            card.rules = tuple(rule for rule in movers if _matches(rule, card))
            actions = {rule.action for rule in card.rules}
            places[card] = (Action.BURY in actions, rank / _BOOST - 0.5 if Action.BOOST in actions else rank)
        return sorted(cards, key=places.__getitem__)

    def refusal(self, card: Card, chosen: list[Card]) -> Rule | None:
        """The rule that keeps a card from joining those chosen so far, if one does."""
        return next((rule for rule in self.rules if _refuses(rule, card, chosen)), None)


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


@live.cached
def _enabled_rules() -> list[Rule]:
    return list(Rule.objects.filter(enabled=True))


@live.cached
def _group_picks() -> dict[int, list[str]]:
    pins = [rule for rule in _enabled_rules() if rule.action == Action.PIN and not rule.product]
    return {rule.pk: Listing.keys_in(rule.brand, rule.category, _GROUP_PICKS) for rule in pins}
