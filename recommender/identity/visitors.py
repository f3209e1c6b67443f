"""Who is behind a request, and whether we may know."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from secrets import token_hex
from typing import Any

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_cache_control

from recommender.catalog import get_catalog
from recommender.conf import conf
from recommender.core import config_cache
from recommender.identity.opt_outs import objects_to_profiling

VISITOR_PREFIX = "visitor:"

_SALT = "recommender.visitor"
_COOKIE_SECONDS = 365 * 24 * 3600
_PREFETCH_HEADERS = ("HTTP_SEC_PURPOSE", "HTTP_PURPOSE", "HTTP_X_PURPOSE", "HTTP_X_MOZ")
_SHARED = re.compile(r"\bpublic\b|\b(?:s-maxage|max-age)=0*[1-9]", re.IGNORECASE)
_PRIVATE = re.compile(r"\b(?:private|no-store)\b", re.IGNORECASE)


def new_visitor() -> str:
    return VISITOR_PREFIX + token_hex(16)


def customer_key(customer: Any) -> str:
    """The key of a user, a key as it is, or "" for nobody."""
    if customer is None or isinstance(customer, str):
        return customer or ""
    # A user who has just been deleted has no primary key, and all such would share one history.
    is_someone = getattr(customer, "is_authenticated", True) and getattr(customer, "pk", "") is not None
    return str(get_catalog().customer_key(customer)) if is_someone else ""


class Visit:
    """What we know of one request. Nothing is read until it is asked for."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = self.wrapper = request  # REST framework wraps Django's request
        self.visitor: str = request.get_signed_cookie(conf.cookie_name, "", _SALT) or ""
        self.is_new = False
        self.is_personal = False  # the response holds something of this person's
        self.has_joined = False  # the visitor has become a customer, and needs no cookie
        self.signed_out: Any = None  # the user who left during this request
        self.shown: set[str] = set()  # products in the page's inline widgets

    @staticmethod
    def of(request: HttpRequest) -> "Visit":
        own = getattr(request, "_request", request)
        if (visit := Visit.begun(own)) is None:
            visit = own.__dict__["_recommender_visit"] = Visit(own)
        if own is not request:
            visit.wrapper = request
        return visit

    @staticmethod
    def begun(request: HttpRequest) -> "Visit | None":
        return request.__dict__.get("_recommender_visit")

    @property
    def sends_gpc(self) -> bool:
        return self.request.META.get("HTTP_SEC_GPC") == "1"

    @property
    def is_robot(self) -> bool:
        """A bot, or a browser that only fetches ahead."""
        meta = self.request.META
        is_prefetch = any("pre" in meta.get(header, "").lower() for header in _PREFETCH_HEADERS)
        return is_prefetch or _is_bot(meta.get("HTTP_USER_AGENT", "")[:400])

    @property
    def consents(self) -> bool:
        """Whether this is a person, really looking, who lets us track them. It asks none of our tables."""
        return not (self.sends_gpc or self.is_robot) and get_catalog().may_track(self.request)

    @property
    def customer(self) -> str:
        return customer_key(self.signed_out or getattr(self.request, "user", None))

    @cached_property
    def is_tracked(self) -> bool:
        is_allowed = self.consents and config_cache.preferences().tracking_on
        return is_allowed and not objects_to_profiling(self.customer or self.visitor)

    @property
    def person(self) -> str:
        """The key whose history this response may show; "" if there is none or it is off limits."""
        return (self.customer or self.visitor) if self.signed_out is None and self.is_tracked else ""

    def identify(self) -> str:
        """Like `person`, but a guest whom we have not met gets an id."""
        return self.actor() if self.signed_out is None else ""

    def actor(self) -> str:
        """Whose events these are, even if they have signed out since."""
        return (self.customer or self.own_visitor()) if self.is_tracked else ""

    def sign_in(self) -> None:
        """What was known of whoever came before no longer holds."""
        self.signed_out = None
        self.__dict__.pop("is_tracked", None)

    def own_visitor(self) -> str:
        if not self.visitor:
            self.visitor, self.is_new = new_visitor(), True
        return self.visitor

    def keep_private(self) -> None:
        """Keeps the response out of shared caches. `cache_page` acts before any middleware could."""
        self.is_personal = True
        for request in (self.request, self.wrapper):
            request._cache_update_cache = False  # type: ignore[attr-defined]

    def is_cacheable(self, response: HttpResponseBase) -> bool:
        """Whether a cache may give this response to other people, so that it must not set our cookie."""
        if self.is_personal or self.request.method not in ("GET", "HEAD"):
            return False
        names = ("Cache-Control", "CDN-Cache-Control", "Surrogate-Control")
        controls = [response.headers[name] for name in names if name in response.headers]
        if not controls:
            return "Expires" in response.headers
        return any(_SHARED.search(control) and not _PRIVATE.search(control) for control in controls)

    def seal(self, response: HttpResponseBase) -> None:
        """Brings the browser's cookie into line with what happened."""
        drop_visitor = self.has_joined or self.signed_out is not None
        domain = settings.SESSION_COOKIE_DOMAIN
        if drop_visitor and conf.cookie_name in self.request.COOKIES:
            response.delete_cookie(conf.cookie_name, domain=domain, samesite="Lax")
        elif self.is_new and not drop_visitor and self._takes_cookie(response):
            response.set_signed_cookie(
                conf.cookie_name,
                self.visitor,
                _SALT,
                max_age=_COOKIE_SECONDS,
                domain=domain,
                secure=settings.SESSION_COOKIE_SECURE or self.request.is_secure(),
                httponly=True,
                samesite="Lax",
            )
        if self.is_personal or conf.cookie_name in response.cookies:
            patch_cache_control(response, private=True)
            for name in ("CDN-Cache-Control", "Surrogate-Control"):
                response.headers.pop(name)

    def _takes_cookie(self, response: HttpResponseBase) -> bool:
        # A form from another site, such as a payment page, comes without the cookie that the browser holds.
        if self.request.method != "GET" and self.request.META.get("HTTP_SEC_FETCH_SITE") == "cross-site":
            return False
        with suppress(DatabaseError):  # `visitor_key` gives an id without asking our tables
            if not self.is_tracked:
                return False
        return not self.is_cacheable(response)


@lru_cache(maxsize=4096)
def _is_bot(agent: str) -> bool:
    return bool(agent) and _bots().is_bot(agent)


@lru_cache(maxsize=1)
def _bots() -> Any:
    from is_bot import Bots  # compiling its patterns would slow start-up

    return Bots()
