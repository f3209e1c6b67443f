from typing import Any

from django.http import HttpRequest
from django.template import Context, Library
from django.utils.safestring import SafeString

from recommender.serving.listing import links
from recommender.serving.widgets import tag

register = Library()


@register.simple_tag(takes_context=True)
def recommendations(context: Context, placement: str, **options: Any) -> SafeString:
    """Shows a placement's widget: `{% recommendations "similar" product=product count=4 %}`."""
    return tag.recommendations(placement, _request(context), context.get("csp_nonce"), options)


@register.simple_tag(takes_context=True)
def recommender_script(context: Context) -> SafeString:
    """For a product page with no widget: it reports reading time, and views that a cache answered."""
    return tag.assets(_request(context), context.get("csp_nonce"))


@register.simple_tag(takes_context=True)
def ranked_url(context: Context, product: Any, url: str = "") -> str:
    """The link to a product on a page that `rank` made, which counts the click."""
    return links.ranked_url(_request(context), product, url)


def _request(context: Context) -> HttpRequest | None:
    return getattr(context, "request", None) or context.get("request")
