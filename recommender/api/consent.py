"""Whether a call may be recorded and personal, by the same rules as a page."""

import re
from copy import copy
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from recommender.api.callers import Caller
from recommender.catalog import get_catalog
from recommender.core import config_cache
from recommender.identity.accounts import account_of
from recommender.identity.opt_outs import objects_to_profiling
from recommender.identity.visitors import Visit

# What the HTTP clients of mobile apps call themselves. Lists of bots take some of them for scrapers.
_APP = re.compile(r"\b(?:okhttp|ktor|dalvik|cfnetwork|alamofire|dart)\b", re.IGNORECASE)
_CRAWLER = re.compile(r"bot\b|crawl|spider", re.IGNORECASE)


def shopper_request(person: str, caller: Caller, request: HttpRequest) -> HttpRequest:
    """The request as the shop's catalogue should see it: its user is the shopper, never the server."""
    own: Any = copy(request)
    is_known = caller.user is not None and person == caller.person
    own.user = caller.user if is_known else SimpleLazyObject(lambda: account_of(person) or AnonymousUser())
    own.recommender_server = caller.user if caller.is_server else None
    return own


def untracked_reason(person: str, caller: Caller, request: HttpRequest) -> str:
    """Why this person must not be tracked, or "". It takes the result of `shopper_request`."""
    visit = Visit(request)
    if not config_cache.preferences().tracking_on:
        return "tracking_off"
    if visit.sends_gpc:
        return "gpc"
    if not _is_vouched_for(caller) and visit.is_robot and not _is_app(request):
        return "bot"
    if objects_to_profiling(person):
        return "objection"
    return "" if get_catalog().may_track(request) else "no_consent"


def outcome(untracked_reason: str) -> dict[str, Any]:
    """What the caller is told of something that they asked to have stored."""
    return {"stored": not untracked_reason, "untracked": untracked_reason or None}


def _is_vouched_for(caller: Caller) -> bool:
    """A server's user agent says nothing of the shopper, and nor does that of an app which it signed in."""
    has_customer_token = caller.user is None and not caller.is_guest
    return caller.is_server or has_customer_token


def _is_app(request: HttpRequest) -> bool:
    agent = request.META.get("HTTP_USER_AGENT", "")[:400]
    return bool(_APP.search(agent)) and not _CRAWLER.search(agent)
