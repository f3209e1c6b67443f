"""Says in a few words why a product is there. A reason speaks only of the person who reads it."""

from functools import lru_cache

from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_noop as _

from recommender.engine.terms import Kind, Purpose, Reason
from recommender.serving.asks import Ask
from recommender.serving.cards import Card
from recommender.serving.rules import Rules
from recommender.serving.shoppers import Shopper

_PLAIN = {
    Reason.TRENDING: _("Popular right now"),
    Reason.OWN: _("You were interested in this"),
    Reason.FOLLOWS: _("Goes with what you have looked at"),
    Reason.ALIKE: _("Like products you were interested in"),
    Reason.TOGETHER: _("Bought together with products you chose"),
    Reason.NEW: _("New in the shop"),
    Reason.CATALOGUE: _("From our range"),
    Reason.TASTE: _("Liked by shoppers with a similar taste"),
    Reason.CO_BUYERS: _("Chosen by shoppers with the same interests"),
    Reason.BRAND_TASTE: _("Liked by shoppers who favour the same ranges"),
    Reason.LIKELY: _("A likely next choice"),
    Reason.SEGMENT: _("Suits shoppers like you"),
    Reason.PICKED: _("Picked by us"),
}
_OWN: dict[int, str] = {
    Kind.VIEW: _("You viewed this"),
    Kind.WISHLIST: _("You saved this"),
    Kind.CART: _("You put this in your cart"),
    Kind.PURCHASE: _("You bought this before"),
    Kind.RATING: _("You rated this"),
}
_OWN_KIND = {Purpose.RECENTLY_VIEWED: Kind.VIEW, Purpose.BUY_AGAIN: Kind.PURCHASE}
_BECAUSE: dict[int, str] = {
    Kind.VIEW: _("Because you viewed %(title)s"),
    Kind.WISHLIST: _("Because you saved %(title)s"),
    Kind.CART: _("Because you put %(title)s in your cart"),
    Kind.PURCHASE: _("Because you bought %(title)s"),
    Kind.RATING: _("Because you rated %(title)s"),
}
_NAMING = {
    Reason.FOLLOWS: _("Goes with %(title)s"),
    Reason.ALIKE: _("Similar to %(title)s"),
    Reason.TOGETHER: _("Bought together with %(title)s"),
    Reason.CO_BUYERS: _("Chosen by shoppers who chose %(title)s"),
    Reason.LIKELY: _("A likely choice after %(title)s"),
}
_BESIDE = {
    Purpose.SIMILAR: _("An alternative to this product"),
    Purpose.COMPLEMENTS: _("Goes with your choice"),
}


def explain(cards: list[Card], ask: Ask, shopper: Shopper, rules: Rules) -> None:
    """Gives each card its reason, in the active language."""
    language = get_language()
    for card in cards:
        wording = _wording(card, ask, shopper, rules)
        card.reason = translated(wording, language)
        if "%(title)s" in wording:
            card.reason %= {"title": card.stock.item(card.suggestion.because).title}


def _wording(card: Card, ask: Ask, shopper: Shopper, rules: Rules) -> str:
    key, _score, reason, because = card.suggestion
    if reason is Reason.OWN:
        tie = _OWN_KIND.get(ask.purpose, shopper.strongest_tie(key))
        return _PLAIN[reason] if tie is None else _OWN[tie]
    if reason not in _NAMING:
        return _PLAIN[reason]
    named = Card(card.suggestion._replace(key=because), card.stock)
    if named.product is None or rules.blocks(named):  # what may not be shown is not named either
        return _BESIDE.get(ask.purpose, _PLAIN[reason]) if because in ask.context else _PLAIN[reason]
    tie = None if because in ask.context else shopper.strongest_tie(because)
    return _BECAUSE[tie] if tie is not None and reason in (Reason.FOLLOWS, Reason.ALIKE) else _NAMING[reason]


@lru_cache(maxsize=5000)
def translated(wording: str, language: str) -> str:
    """`language` is the active one."""
    return gettext(wording)
