"""Tells, from its headers, whether a request comes from a person who is looking at the page."""

from functools import lru_cache
from typing import Any

from django.http import HttpRequest

# Their values are "prefetch", "prefetch;prerender" or "preview". Turbo sends X-Sec-Purpose.
_PURPOSE_HEADERS = ("HTTP_SEC_PURPOSE", "HTTP_X_SEC_PURPOSE", "HTTP_PURPOSE", "HTTP_X_PURPOSE", "HTTP_X_MOZ")
# These are sent with prefetches only: by htmx's preload extension, Next.js and early Turbo 8.
_PREFETCH_HEADERS = (
    "HTTP_HX_PRELOADED",
    "HTTP_NEXT_ROUTER_PREFETCH",
    "HTTP_X_MIDDLEWARE_PREFETCH",
    "HTTP_VND.PREFETCH",
)
_TEST_SERVER = "testserver"
_MAX_AGENT_LENGTH = 400  # matching takes time in proportion to the length


def is_prefetch(request: HttpRequest) -> bool:
    """Whether a browser is fetching a page ahead, which the visitor may never open."""
    if any(header in request.META for header in _PREFETCH_HEADERS):
        return True
    return any("pre" in request.META.get(header, "").lower() for header in _PURPOSE_HEADERS)


def has_bot_agent(request: HttpRequest) -> bool:
    """Whether the user agent names a crawler or an HTTP library."""
    agent = request.META.get("HTTP_USER_AGENT", "")[:_MAX_AGENT_LENGTH].strip()
    return bool(agent) and _is_bot(agent)


def lacks_agent(request: HttpRequest) -> bool:
    """Whether the user agent is blank or missing, as no browser's is.

    Django's test clients send no such header and stand in for browsers, so they are let through.
    """
    agent = request.META.get("HTTP_USER_AGENT")
    if agent is None:
        return _TEST_SERVER not in (request.META.get("SERVER_NAME"), request.META.get("HTTP_HOST"))
    return not agent.strip()


@lru_cache(maxsize=4096)
def _is_bot(agent: str) -> bool:
    return _bot_patterns().is_bot(agent)


@lru_cache(maxsize=1)
def _bot_patterns() -> Any:
    from is_bot import Bots  # compiling its patterns would slow start-up

    return Bots()
