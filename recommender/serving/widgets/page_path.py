"""Finds a page's product from its path alone, since a cache may have served the page without its view."""

from contextlib import suppress
from urllib.parse import unquote

from django.http import HttpRequest
from django.urls import Resolver404, get_script_prefix, resolve
from django.utils import translation

from recommender.core.products import page_product
from recommender.identity.access import is_closed_to


def product_at(request: HttpRequest, path: str) -> str:
    """Returns the product whose page is at this path, or "" if there is none that the sender may see."""
    path = "/" + unquote(path).removeprefix(get_script_prefix()).lstrip("/")
    language = translation.get_language_from_path(path) or translation.get_language()
    with suppress(Resolver404), translation.override(language):
        match = resolve(path)
        if path.isprintable() and not is_closed_to(request, match):
            return page_product(match)
    return ""
