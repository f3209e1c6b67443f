"""Serves a page's widgets, and renders them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any
from urllib.parse import urljoin

from django.template.loader import render_to_string
from django.utils.functional import SimpleLazyObject
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from recommender.catalog import get_catalog
from recommender.core.errors import log_errors
from recommender.core.products import by_key
from recommender.engine.terms import Reason, Suggestion
from recommender.identity import click_tokens
from recommender.serving.cards import Card, CardList
from recommender.serving.pipeline import serve_page
from recommender.serving.prices import format_amount
from recommender.serving.render import card_fields, list_title
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper
from recommender.serving.stock import catalog_savepoint
from recommender.serving.widgets import analytics, placeholder
from recommender.serving.widgets.cart_forms import CardFields, add_cart_choices, bundle_fields
from recommender.serving.widgets.display import Display
from recommender.serving.widgets.placeholder import Options

NOTHING = SafeString("")
BUNDLE_TEMPLATE = "recommender/bundle.html"

_STARS = 5


def render_widgets(
    widgets: Sequence[Options], shopper: Shopper, shown: set[str], base_url: str = ""
) -> list[SafeString]:
    """Returns each widget's HTML, empty if it has no cards or fails, and adds their products to `shown`."""
    requests = {}
    for position, options in enumerate(widgets):
        with log_errors(f"prepare the widget {options['placement']!r}"):
            requests[position] = list_request(options, shopper, shown)

    html = [NOTHING] * len(widgets)
    with log_errors("make a page's lists"):
        lists = serve_page(list(requests.values()), shown)
        for position, card_list in zip(requests, lists, strict=True):
            shown.update(card_list.request.context, card_list.keys)
            with log_errors(f"render the widget {card_list.request.placement.slug!r}"), catalog_savepoint():
                html[position] = _render_list(card_list, widgets[position], base_url)
    return html


def list_request(options: Options, shopper: Shopper, shown: set[str]) -> ListRequest:
    """Returns the request that a placeholder's options stand for."""
    arguments = {name: value for name, value in options.items() if name != "display"}
    if options["display"].is_continued:
        # The model then ranks past what the page shows, where `shown` alone would only thin its answer out.
        arguments["exclude"] = [*options["exclude"], *shown]
    return ListRequest.of(shopper=shopper, **arguments)


def _render_list(card_list: CardList, options: Options, base_url: str) -> SafeString:
    """Returns the template's output, inside an element that tells the script which list this is."""
    cards = []
    for position, card in enumerate(card_list.cards):
        with log_errors(f"describe product {card.key}"):
            cards.append((card, _template_fields(card_fields(card_list, position), base_url)))
    if not cards:
        return NOTHING

    request = card_list.request
    context = _context(card_list, [fields for _card, fields in cards], options)
    template = request.template or get_catalog().widget_template
    if options["display"].layout == "bundle" and not request.template:
        template = BUNDLE_TEMPLATE
    html = render_to_string(template, context, request.shopper.http_request)

    attributes = {
        "list": card_list.impression.pk.hex if card_list.impression else "",
        "products": json.dumps(card_list.keys),
    }
    if not base_url:
        described = analytics.describe_list(request.placement.slug, list_title(card_list), cards, html)
        attributes["analytics"] = json.dumps(described)
    markup = " ".join(f'data-recommender-{name}="{escape(value)}"' for name, value in attributes.items())
    return SafeString(f"<div {markup}>{html}</div>")


def _context(card_list: CardList, cards: list[CardFields], options: Options) -> dict[str, Any]:
    """Returns the template's variables. The caller's own cannot replace the cards."""
    request = card_list.request
    display: Display = options["display"]
    product_key = display.product or request.shopper.page_product
    context = {
        "placement": request.placement.slug,
        "title": list_title(card_list),
        **display.variables,
        "recommendations": cards,
        "layout": display.layout,
        "is_continued": display.is_continued,
        "product": None,
    }
    if product_key:
        # Lazy, so that only a template that uses it pays for the query.
        context["product"] = SimpleLazyObject(lambda: by_key([product_key]).get(product_key))
    if display.show_more and card_list.is_full:
        continued = {**options, "display": replace(display, is_continued=True)}
        context["more"] = placeholder.sign(continued, for_members=display.for_members)
    # Without a request there is no CSRF token. That is so in an e-mail, and in a fragment that is shared.
    if display.has_cart_forms and request.shopper.http_request is not None:
        with log_errors("make a widget's cart forms"):
            context |= _cart_context(card_list, cards, display, product_key)
    return context


def _cart_context(
    card_list: CardList, cards: list[CardFields], display: Display, product_key: str
) -> dict[str, Any]:
    """Adds the cart forms to the cards. A bundle begins with the page's own product, if that is on sale."""
    shopper = card_list.request.shopper
    if display.layout != "bundle":
        add_cart_choices(cards, shopper)
        return {}
    stock = card_list.cards[0].stock
    stock.load([product_key])
    if stock.product(product_key) is not None:
        own = Card(Suggestion(product_key, 0.0, Reason.PICKED), stock, reason=gettext("This product"))
        own_fields = card_fields(CardList(card_list.request, cards=[own]), 0)
        cards = [_template_fields(own_fields, ""), *cards]
    add_cart_choices(cards, shopper)
    return {"recommendations": cards, "bundle": bundle_fields(cards)}


def _template_fields(fields: CardFields, base_url: str) -> CardFields:
    """Returns a card's fields with formatted prices, stars and a link that counts the click."""
    # For a key that is missing, Django's templates take several times as long as for one that is there.
    fields.update(choices=[], in_bundle=False)
    fields["amount"] = fields["price"]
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
