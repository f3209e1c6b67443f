"""Stage 8, render: gives each card its score and reason, and says which fields a card has."""

from typing import Any

from django.utils.translation import get_language

from recommender.serving.cards import Card, CardList
from recommender.serving.prices import price_for
from recommender.serving.reasons import reason_for, translated
from recommender.serving.rules import Rules


def finish_cards(card_list: CardList, rules: Rules) -> None:
    """Sets each card's score and reason, in the active language."""
    _level_scores(card_list.cards)
    language = get_language() or ""
    for card in card_list.cards:
        card.reason = reason_for(card, card_list.request, rules, language)


def list_title(card_list: CardList) -> str:
    """Returns the placement's heading in the active language."""
    title = card_list.request.placement.title
    return translated(title, get_language()) if title else ""


def card_fields(card_list: CardList, position: int) -> dict[str, Any]:
    """Returns a card's fields, as widgets, e-mails and the API share them. Each does its own formatting."""
    card = card_list.cards[position]
    item = card.item
    catalog = card.stock.catalog
    price = price_for(card, card_list.request.shopper)
    public = [name for name in catalog.public_attributes if name in item.attributes]
    return {
        "product": card.product,
        "title": item.title,
        "brand": item.brand,
        "price": price.amount if price else None,
        "was": price.was if price else None,
        "currency": price.currency if price else catalog.currency,
        "rating": None if item.rating is None else round(item.rating, 2),
        "rating_count": item.rating_count,
        "attributes": {name: item.attributes[name] for name in public},
        "url": item.url,
        "image": item.image,
        "reason": card.reason,
        "score": card.score,
        "token": card_list.token(position),
    }


def _level_scores(cards: list[Card]) -> None:
    """Makes the scores fall with the rank, although they come from several sources and rules move cards."""
    ceiling = max((card.suggestion.score for card in cards), default=0.0)
    for card in cards:
        if not card.rules:
            ceiling = min(ceiling, card.suggestion.score)
        card.score = ceiling
