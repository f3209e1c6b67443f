"""Links from a listing to its products, which count the click."""

from typing import Any

from django.http import HttpRequest

from recommender.catalog import get_catalog
from recommender.core.errors import log_errors
from recommender.identity import click_tokens
from recommender.serving.fragment_caches import is_in_shared_fragment
from recommender.serving.listing.sources import key_of_item

_TOKENS = "recommender.listing_tokens"


def remember_tokens(request: HttpRequest, tokens: dict[str, str]) -> None:
    """Keeps a page's tokens with the request, since a template has only the shop's own products."""
    request.META.setdefault(_TOKENS, {}).update(tokens)


def token_of(request: HttpRequest | None, product: Any) -> str:
    """Returns a product's click token, or "" unless `rank` put it on this page for a tracked shopper."""
    tokens = request.META.get(_TOKENS) if request is not None else None
    if not tokens or is_in_shared_fragment(getattr(request, "user", None)):
        return ""
    return tokens.get(key_of_item(product), "")


def ranked_url(request: HttpRequest | None, product: Any, url: str = "") -> str:
    """Returns `url`, or else the product's own, with a click token if `rank` put the product on this page."""
    with log_errors("make a listing's link"):
        if not url and hasattr(product, "get_absolute_url"):
            url = product.get_absolute_url()
        url = str(url or get_catalog().describe(product).url)
        token = token_of(request, product)
        if token:
            return click_tokens.with_token(url, token)
    return url
