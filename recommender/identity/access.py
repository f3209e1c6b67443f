"""Keeps what a login-only page shows, and what it records, from people who are not signed in.

The widgets' own URLs need no login, because public pages use them too.
"""

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.mixins import AccessMixin
from django.http import HttpRequest
from django.urls import ResolverMatch
from django.utils.module_loading import import_string

from recommender.core.runtime import worker


def is_signed_in(request: HttpRequest) -> bool:
    user = getattr(request, "user", None)
    return user is not None and user.is_authenticated


def needs_login(match: ResolverMatch | None) -> bool:
    """Whether Django's login decorators, mixins or middleware guard the view. It reads no session."""
    if match is None:
        return False
    view = match.func
    # `login_required`, `permission_required` and `user_passes_test` set this attribute.
    if hasattr(view, "login_url") or issubclass(getattr(view, "view_class", object), AccessMixin):
        return True
    return getattr(view, "login_required", True) and _has_login_middleware(tuple(settings.MIDDLEWARE))


def is_for_members(request: HttpRequest | None) -> bool:
    """Whether this request's page is shown only because its user is signed in."""
    return request is not None and needs_login(request.resolver_match) and is_signed_in(request)


def is_closed_to(request: HttpRequest, match: ResolverMatch) -> bool:
    """Whether the sender of this request would have to sign in to see the matched page."""
    return needs_login(match) and not is_signed_in(request)


@worker.memoize(4)
def _has_login_middleware(paths: tuple[str, ...]) -> bool:
    for path in paths:
        middleware = import_string(path)
        if isinstance(middleware, type) and issubclass(middleware, LoginRequiredMiddleware):
            return True
    return False
