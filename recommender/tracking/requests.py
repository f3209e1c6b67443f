"""The end of a request: writes what it tracked, and sets or deletes the cookie."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial

from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_cache_control

from recommender.core.errors import log_errors
from recommender.core.products import is_product_page, page_product
from recommender.identity import click_tokens
from recommender.identity.visitors import Visit
from recommender.models import ConfirmedVisitor, VisitorLink
from recommender.tracking.outbox import RowFactory, deliver
from recommender.tracking.pages import page_rows


def needs_tracking(request: HttpRequest) -> bool:
    """Whether the request may have anything to record. It reads neither the database nor the session."""
    return (
        Visit.existing(request) is not None
        or is_product_page(request.resolver_match)
        or f"{click_tokens.PARAMETER}=" in request.META.get("QUERY_STRING", "")
        or f"{click_tokens.COOKIE}=" in request.META.get("HTTP_COOKIE", "")
    )


def finish(
    request: HttpRequest, response: HttpResponseBase, pending: list[RowFactory], started: datetime
) -> None:
    with log_errors("finish tracking a request"):
        visit = Visit.of(request)
        session = getattr(request, "session", None)
        was_accessed = getattr(session, "accessed", False)
        deliver(
            [
                partial(_page, visit, response, started),
                *pending,
                partial(_confirmation, visit),
                partial(_link, visit),
            ]
        )
        visit.update_response(response)
        if visit.is_personal:
            # Or else Back would bring the page out of the browser's own cache, after a sign-out too.
            patch_cache_control(response, no_store=True)
        if session is not None and not visit.is_personal:
            # The page does not depend on who we found, so it must not gain "Vary: Cookie".
            session.accessed = was_accessed


def _page(visit: Visit, response: HttpResponseBase, started: datetime) -> Iterable[Model]:
    request = visit.request
    is_shown = request.method == "GET" and response.status_code in (200, 304)
    product = page_product(request.resolver_match) if is_shown else ""
    token = _click_token(request) if response.status_code < 400 else ""
    if not product and not token:
        return ()
    if not visit.may_record:
        return ()
    if not (visit.customer or visit.visitor) and visit.is_cacheable(response):
        return ()  # a new guest cannot get a cookie here: the widget request reports this page
    # The click came before whatever the view did. Only then is the view's cart addition attributed to it.
    return page_rows(visit, product, request.headers.get("Referer", ""), token, clicked=started)


def _click_token(request: HttpRequest) -> str:
    """Returns the token of a widget's link, or of a form in a widget such as "add to cart"."""
    if request.method == "HEAD":
        return ""
    return request.GET.get(click_tokens.PARAMETER) or request.COOKIES.get(click_tokens.COOKIE, "")


def _confirmation(visit: Visit) -> Iterable[Model]:
    if visit.confirms_visitor:
        yield ConfirmedVisitor(person=visit.visitor)


def _link(visit: Visit) -> Iterable[Model]:
    if visit.visitor and visit.customer:
        visit.has_joined = True
        if visit.may_record:
            yield VisitorLink(visitor=visit.visitor, person=visit.customer)
