"""Describes a list as Google Analytics 4 expects it, for the events that the script fires."""

from collections.abc import Sequence
from html import escape
from typing import Any

from recommender.core.products import reference_of
from recommender.serving.cards import Card

_CATEGORY_NAMES = ("item_category", "item_category2", "item_category3", "item_category4", "item_category5")


def describe_list(
    slug: str, title: str, cards: Sequence[tuple[Card, dict[str, Any]]], html: str
) -> dict[str, Any]:
    """Returns the parameters of `view_item_list`, and under "urls" the address of each item's page.

    `cards` pairs each card with its template's fields, and `html` is what the template made of them.
    """
    described: dict[str, Any] = {"item_list_id": slug, "item_list_name": title or slug, "items": []}
    for index, (card, fields) in enumerate(cards):
        item: dict[str, Any] = {"item_id": reference_of(card.product), "item_name": card.item.title}
        if card.item.brand:
            item["item_brand"] = card.item.brand
        item.update(zip(_CATEGORY_NAMES, card.item.categories, strict=False))
        # A template may withhold prices, as a wholesaler's does from guests.
        if fields["price"] and escape(fields["price"]) in html:
            item["price"] = float(fields["amount"])
            if fields["currency"]:
                described["currency"] = fields["currency"]
        item["index"] = index
        described["items"].append(item)
    described["urls"] = [card.item.url for card, _fields in cards]
    return described
