"""Lists as HTML: the placeholder that a page carries, and the widget that takes its place."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, Self
from urllib.parse import urljoin

from django.core import signing
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language, gettext

from recommender import links
from recommender.catalog import get_catalog
from recommender.serving.asks import Ask
from recommender.serving.impressions import Served, serve
from recommender.serving.shoppers import Shopper
from recommender.shield import shield

NOTHING = SafeString("")

_SALT = "recommender.widget"


@dataclass(frozen=True)
class Widget:
    """What a template asked for. It says nothing of the visitor, so a page that holds it can be cached."""

    placement: str
    context: Sequence[str] = ()
    count: int | None = None
    category: str = ""
    template: str = ""
    language: str = field(default_factory=lambda: get_language() or "")

    def signed(self) -> str:
        """Signed, so that a browser cannot name a template or a count of its own."""
        return signing.Signer(salt=_SALT).sign_object(astuple(self))

    @classmethod
    def from_signed(cls, text: str) -> Self:
        return cls(*signing.Signer(salt=_SALT).unsign_object(text))


def render_widgets(
    widgets: Sequence[Widget], shopper: Shopper, shown: set[str], base_url: str = ""
) -> list[SafeString]:
    """The HTML of each, or nothing for one that is empty or fails. Their products are added to `shown`."""
    asks, html = {}, [NOTHING] * len(widgets)
    for position, widget in enumerate(widgets):
        with shield(f"prepare the widget {widget.placement!r}"):
            asks[position] = Ask.of(widget.placement, widget.context, widget.count, widget.category)
    with shield("make a page's lists"):
        for position, served in zip(asks, serve(list(asks.values()), shopper, shown), strict=True):
            shown.update(served.made.ask.context, (card.key for card in served.made.cards))
            with shield(f"render the widget {widgets[position].placement!r}"):
                html[position] = _render(served, widgets[position].template, shopper, base_url)
    return html


def _render(served: Served, template: str, shopper: Shopper, base_url: str) -> SafeString:
    made = served.made
    if not made.cards:
        return NOTHING
    title = made.ask.placement.title
    context = {
        "placement": made.ask.placement.slug,
        "title": title and gettext(title),
        "recommendations": list(_recommendations(served, base_url)),
    }
    return format_html(
        '<div data-recommender-list="{}" data-recommender-products="{}">{}</div>',
        served.impression.pk.hex if served.impression else "",
        json.dumps([card.key for card in made.cards]),
        render_to_string(template or get_catalog().widget_template, context, shopper.request),
    )


def _recommendations(served: Served, base_url: str) -> Iterable[dict[str, Any]]:
    """Dicts, which a template reads fastest."""
    catalog = get_catalog()
    for position, card in enumerate(served.made.cards):
        item, token = card.item, served.token(position)
        url, image = links.with_token(item.url, token) if item.url and token else item.url, item.image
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
