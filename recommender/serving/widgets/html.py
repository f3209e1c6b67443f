"""Serves a page's widgets, and renders them."""

import json
from collections.abc import Sequence
from html import escape
from typing import Any
from urllib.parse import urljoin

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recommender.catalog import get_catalog
from recommender.core.errors import log_errors
from recommender.identity import click_tokens
from recommender.serving.cards import CardList
from recommender.serving.pipeline import serve_page
from recommender.serving.prices import format_amount
from recommender.serving.render import card_fields, list_title
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.widgets.placeholder import Options

NOTHING = SafeString("")

_STARS = 5


def render_widgets(
    widgets: Sequence[Options], shopper: Shopper, shown: set[str], base_url: str = ""
) -> list[SafeString]:
    """Returns each widget's HTML, empty if it has no cards or fails, and adds their products to `shown`."""
    requests = {}
    for position, options in enumerate(widgets):
        with log_errors(f"prepare the widget {options['placement']!r}"):
            requests[position] = ListRequest.of(shopper=shopper, **options)

    html = [NOTHING] * len(widgets)
    with log_errors("make a page's lists"):
        lists = serve_page(list(requests.values()), shown)
        for position, card_list in zip(requests, lists, strict=True):
            shown.update(card_list.request.context, card_list.keys)
            with log_errors(f"render the widget {card_list.request.placement.slug!r}"):
                html[position] = _render_list(card_list, base_url)
    return html


def _render_list(card_list: CardList, base_url: str) -> SafeString:
    """Returns the template's output, inside an element that tells the script which list this is."""
    recommendations = []
    for position, card in enumerate(card_list.cards):
        with log_errors(f"describe product {card.key}"):
            recommendations.append(_template_fields(card_list, position, base_url))
    if not recommendations:
        return NOTHING

    request = card_list.request
    context = {
        "placement": request.placement.slug,
        "title": list_title(card_list),
        "recommendations": recommendations,
    }
    template = request.template or get_catalog().widget_template
    html = render_to_string(template, context, request.shopper.http_request)
    impression = card_list.impression.pk.hex if card_list.impression else ""
    keys = escape(json.dumps(card_list.keys))
    return SafeString(
        f'<div data-recommender-list="{impression}" data-recommender-products="{keys}">{html}</div>'
    )


def _template_fields(card_list: CardList, position: int, base_url: str) -> dict[str, Any]:
    """Returns a card's fields with formatted prices, stars and a link that counts the click."""
    fields = card_fields(card_list, position)
    for name in ("price", "was"):
        fields[name] = format_amount(fields[name], fields["currency"])
    fields["stars"] = _stars(fields["rating"])
    if fields["url"] and fields["token"]:
        fields["url"] = click_tokens.with_token(fields["url"], fields["token"])
    for name in ("url", "image"):
        if base_url and fields[name]:
            fields[name] = urljoin(base_url, fields[name])
    return fields


def _stars(rating: float | None) -> str:
    """Returns a rating as text, such as "★★★★☆", which needs neither a style sheet nor a picture."""
    if not rating:  # many shops store 0 for a product that nobody has rated
        return ""
    best = get_catalog().rating_scale[1]
    filled = min(int(_STARS * rating / best + 0.5), _STARS)
    return ("★" * filled).ljust(_STARS, "☆")
