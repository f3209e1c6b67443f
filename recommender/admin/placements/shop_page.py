"""Reads which widgets a page of the shop holds, by rendering it in this process for a signed-out visitor."""

import json
from dataclasses import dataclass, field
from html.parser import HTMLParser
from io import BytesIO
from typing import Any
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

from django.core.handlers.base import BaseHandler
from django.core.handlers.wsgi import WSGIRequest
from django.core.signing import BadSignature
from django.http import HttpRequest
from django.urls import get_script_prefix, get_urlconf, set_urlconf
from django.utils import timezone, translation
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _

from recommender.core.runtime import worker
from recommender.serving.widgets import placeholder
from recommender.serving.widgets.page_path import product_at

_MAX_REDIRECTS = 3


class UnreadablePageError(Exception):
    """Its message is for the owner."""


@dataclass
class ShopPage:
    address: str = ""  # after any redirects
    product: str = ""
    widgets: list[placeholder.Options] = field(default_factory=list)
    shown: set[str] = field(default_factory=set)  # the products that the page says it lists itself
    has_inline_widgets: bool = False


def read_page(request: HttpRequest, address: str) -> ShopPage:
    """Only the path and the query of the address count, so no other site is ever asked."""
    for _redirect in range(_MAX_REDIRECTS + 1):
        address = _local_address(address)
        visit = _anonymous_request(request, address)
        response = _respond(visit)
        if not response.has_header("Location"):
            break
        address = urljoin(address, response["Location"])
    if response.status_code != 200 or response.streaming:
        raise UnreadablePageError(_("The shop shows a signed-out visitor no page at %s.") % address)

    page = ShopPage(address, product_at(request, urlsplit(address).path))
    try:
        _WidgetFinder(page).feed(response.content.decode(response.charset, "replace"))
    except BadSignature:
        raise UnreadablePageError(_("The page at %s comes from an outdated cache.") % address) from None
    return page


def _local_address(address: str) -> str:
    try:
        parts = urlsplit(iri_to_uri(address))
    except ValueError:
        raise UnreadablePageError(_("“%s” is not an address.") % address) from None
    path = "/" + parts.path.lstrip("/")
    return f"{path}?{parts.query}" if parts.query else path


def _anonymous_request(request: HttpRequest, address: str) -> WSGIRequest:
    """Returns a GET with no cookies. It is marked as a prefetch, so it is not tracked."""
    path, _mark, query = address.partition("?")
    script_name = get_script_prefix().rstrip("/")
    environ = {
        "REQUEST_METHOD": "GET",
        "SCRIPT_NAME": script_name,
        "PATH_INFO": unquote_to_bytes(path.removeprefix(script_name)).decode("latin-1"),
        "QUERY_STRING": query,
        "HTTP_HOST": request.get_host(),
        "HTTP_USER_AGENT": "django-shop-recommender preview",
        "HTTP_SEC_PURPOSE": "prefetch",
        "wsgi.url_scheme": request.scheme,
        "wsgi.input": BytesIO(),
    }
    for name in ("SERVER_NAME", "SERVER_PORT", "REMOTE_ADDR", "HTTP_ACCEPT_LANGUAGE"):
        environ[name] = request.META.get(name, "")
    return WSGIRequest(environ)


def _respond(visit: WSGIRequest) -> Any:
    """Runs the shop's middleware and view, and then restores what they activate for a request."""
    urlconf = get_urlconf()
    try:
        with (
            translation.override(translation.get_language()),
            timezone.override(timezone.get_current_timezone()),
        ):
            return _handler().get_response(visit)
    finally:
        set_urlconf(urlconf)


@worker.memoize(1)
def _handler() -> BaseHandler:
    handler = BaseHandler()
    handler.load_middleware()
    return handler


class _WidgetFinder(HTMLParser):
    """Collects what the widgets' script would."""

    def __init__(self, page: ShopPage) -> None:
        super().__init__()
        self.page = page

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if "data-recommender-widget" in attributes:
            options, _language = placeholder.read(attributes["data-recommender-widget"])
            self.page.widgets.append(options)
        elif "data-recommender-list" in attributes:
            self.page.has_inline_widgets = True
        elif "data-recommender-products" in attributes:
            self.page.shown.update(map(str, json.loads(attributes["data-recommender-products"])))
