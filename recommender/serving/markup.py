"""A served list as HTML."""

import json
from collections.abc import Iterator
from functools import partial
from html import escape
from operator import itemgetter
from typing import Any
from urllib.parse import urljoin

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from recommender.catalog import get_catalog
from recommender.core.errors import log_errors
from recommender.identity import click_tokens
from recommender.serving.impressions import Served
from recommender.serving.reasons import translated

_CARD_FIELDS = itemgetter("image", "url", "title", "price", "reason")


def render_list(served: Served, template: str, request: HttpRequest | None, base_url: str) -> SafeString:
    """The template's output, inside an element that tells the script which list this is."""
    placement, recommendations = served.made.ask.placement, list(_recommendations(served, base_url))
    if not recommendations:
        return SafeString("")
    context = {
        "placement": placement.slug,
        "title": placement.title and translated(placement.title, get_language()),
        "recommendations": recommendations,
        "cards": partial(_default_cards, recommendations),
    }
    html = render_to_string(template or get_catalog().widget_template, context, request)
    impression = served.impression.pk.hex if served.impression else ""
    keys = escape(json.dumps([card.key for card in served.made.cards]))
    return SafeString(
        f'<div data-recommender-list="{impression}" data-recommender-products="{keys}">{html}</div>'
    )


def _recommendations(served: Served, base_url: str) -> Iterator[dict[str, Any]]:
    """Dicts, which a template reads fastest."""
    catalog = get_catalog()
    for position, card in enumerate(served.made.cards):
        item, token = None, served.token(position)
        with log_errors(f"describe product {card.key}"):
            item = card.item
        if item is None:
            continue
        url, image = click_tokens.with_token(item.url, token) if item.url and token else item.url, item.image
        if base_url:
            url, image = url and urljoin(base_url, url), image and urljoin(base_url, image)
        yield {
            "product": card.product,
            "title": item.title,
            "brand": item.brand,
            "price": "" if item.price is None else catalog.format_price(item.price),
            "url": url,
            "token": token,
            "image": image,
            "reason": card.reason,
            "score": card.score,
        }


def _default_cards(recommendations: list[dict[str, Any]]) -> SafeString:
    """In Python, because a template's loop over ten cards takes about as long as scoring them."""
    cards = []
    for card in recommendations:
        image, url, title, price, reason = map(escape, _CARD_FIELDS(card))
        image = image and f'<img class="recommender__image" src="{image}" alt="" loading="lazy">'
        href = url and f' href="{url}"'
        cards.append(
            f'<li class="recommender__card">{image}'
            f'<a class="recommender__link"{href}><span class="recommender__name">{title}</span></a>'
            f'<div class="recommender__price">{price}</div><p class="recommender__reason">{reason}</p></li>'
        )
    return SafeString("".join(cards))
