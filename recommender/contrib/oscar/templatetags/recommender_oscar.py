import json
from typing import Any

from django.template import Context, Library
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from oscar.core.loading import get_class
from oscar.templatetags.product_tags import render_product

from recommender.core.errors import log_errors
from recommender.identity import click_tokens
from recommender.serving.listing import links

register = Library()

_OSCARS_PICKS = 6  # hand-picked products that Oscar's product page shows by itself


@register.simple_tag(takes_context=True)
def oscar_card(context: Context, card: dict[str, Any]) -> SafeString:
    """Renders the shop's own product card, whose links and "add to basket" button report the click."""
    with context.push(is_widget_card=True):
        html = render_product(context, card["product"])
    return _with_token(html, card["product"], card["token"])


@register.simple_tag(takes_context=True)
def oscar_ranked_card(context: Context, product: Any, html: SafeString) -> SafeString:
    """Has a rendered product card report the click, if the "Recommended" order put it on this page."""
    with log_errors("track a product card"):
        if not context.get("is_widget_card"):
            return _with_token(html, product, links.token_of(context.get("request"), product))
    return html


def _with_token(html: str, product: Any, token: str) -> SafeString:
    if token:
        for url in (product.get_absolute_url(), reverse("basket:add", args=[product.pk])):
            with_token = click_tokens.with_token(url, token)
            html = html.replace(f'="{escape(url)}"', f'="{escape(with_token)}"')
    return SafeString(html)


@register.simple_tag(takes_context=True)
def shown_by_oscar(context: Context, product: Any) -> str:
    """Tells the widgets' script which products Oscar's own lists already put on this page."""
    with log_errors("read Oscar's own lists"):
        viewed = get_class("customer.history", "CustomerHistoryManager").extract(context["request"])
        picked = product.primary_recommendations.values_list("recommendation", flat=True)[:_OSCARS_PICKS]
        keys = json.dumps([str(key) for key in (*viewed, *picked)])
        return format_html('<div data-recommender-products="{}" hidden></div>', keys)
    return ""


@register.filter
def listed_products(results: Any) -> list[Any]:
    """Returns the products of a catalogue page, which Oscar gives as search results."""
    with log_errors("read a page's products"):
        return [getattr(result, "object", result) for result in results or ()]
    return []


@register.filter
def basket_products(basket: Any) -> list[Any]:
    with log_errors("read the basket"):
        return [line.product for line in basket.all_lines()]
    return []
