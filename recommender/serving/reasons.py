"""Says in a few words why a product is there. A reason speaks only of the person who reads it."""

from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from recommender.core.runtime import worker
from recommender.engine.terms import Kind, Purpose, Reason, Suggestion
from recommender.serving.cards import Card
from recommender.serving.request import ListRequest
from recommender.serving.rules import Rules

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


def reason_for(card: Card, request: ListRequest, rules: Rules, language: str) -> str:
    """Returns the card's reason in the active language, which is `language`."""
    wording = _wording(card, request, rules)
    text = translated(wording, language)
    if "%(title)s" in wording:
        return text % {"title": card.stock.item(card.suggestion.because).title}
    return text


def _wording(card: Card, request: ListRequest, rules: Rules) -> str:
    key, _score, reason, because = card.suggestion
    history = request.shopper.history
    if reason is Reason.OWN:
        kind = _OWN_KIND.get(request.purpose)
        strongest = history.strongest_kind(key) if kind is None else kind
        return _PLAIN[reason] if strongest is None else _OWN[strongest]
    if reason not in _NAMING:
        return _PLAIN[reason]

    is_about_context = because in request.context
    named = Card(Suggestion(because, 0.0, reason), card.stock)
    if named.product is None or rules.blocks(named):  # what may not be shown is not named either
        if is_about_context:
            return _BESIDE.get(request.purpose, _PLAIN[reason])
        return _PLAIN[reason]
    if not is_about_context and reason in (Reason.FOLLOWS, Reason.ALIKE):
        strongest = history.strongest_kind(because)
        if strongest is not None:
            return _BECAUSE[strongest]
    return _NAMING[reason]


@worker.memoize(5000)
def translated(wording: str, language: str) -> str:
    """Returns `gettext(wording)`. `language` is the active one, and only keys the cache."""
    return gettext(wording)
