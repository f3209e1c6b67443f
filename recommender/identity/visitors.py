"""Who is behind a request, and whether we may track them."""

import re
from functools import cached_property
from secrets import token_hex, token_urlsafe
from typing import Any

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_cache_control

from recommender.catalog import get_catalog
from recommender.conf import conf
from recommender.core import config_cache
from recommender.core.django_internals import django_request, keep_out_of_page_cache
from recommender.identity import cookies, robots
from recommender.identity.opt_outs import objects_to_profiling

VISITOR_PREFIX = "visitor:"
# Ends each id that is handed out in a cookie, so that a query can tell which guests need confirming
# with no row written for each cookieless request. It is stored. Other ids are hex, so none ends like it.
COOKIE_ID_SUFFIX = "-c"
# Most rows and index entries hold such a key. With these 78 random bits it has 23 characters, and one more
# would add eight bytes to each entry in PostgreSQL. The cookie is signed, so the id need not be a secret.
_COOKIE_ID_LENGTH = 13
# Matches a guest's key: the API's and the first release's kind, or a cookie's.
VISITOR_PATTERN = "visitor:([0-9a-f]{32}|[0-9A-Za-z_-]{13}-c)"

_CDN_HEADERS = ("CDN-Cache-Control", "Surrogate-Control")
# A proxy sends this where it caches pages by rules of its own, which the response's headers do not show.
_PROXY_CACHE_HEADER = "HTTP_X_RECOMMENDER_SHARED_CACHE"
_SHARED = re.compile(r"\bpublic\b|\b(?:s-maxage|max-age)=0*[1-9]", re.IGNORECASE)
_PRIVATE = re.compile(r"\b(?:private|no-store)\b", re.IGNORECASE)


def new_visitor() -> str:
    """Returns the key of a new guest of the API, who counts from the start."""
    return VISITOR_PREFIX + token_hex(16)


def arms_cookie_name() -> str:
    """Returns the name of the cookie that holds a browser's arms in A/B tests."""
    return f"{conf.cookie_name}_arms"


def customer_key(customer: Any) -> str:
    """Returns a user's key. A key is returned as it is, and None or an anonymous user gives ""."""
    if customer is None or isinstance(customer, str):
        return customer or ""
    # A user who has just been deleted has no primary key, and all such would share one history.
    is_deleted = getattr(customer, "pk", "") is None
    if is_deleted or not getattr(customer, "is_authenticated", True):
        return ""
    return str(get_catalog().customer_key(customer))


def is_customer_key(person: str) -> bool:
    """Whether a key is a customer's, and neither a guest's nor the empty one of a nameless order."""
    return bool(person) and not person.startswith(VISITOR_PREFIX)


class Visit:
    """The tracking state of one request. The user and our tables are read only when they are needed."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.wrapper = request  # REST framework's own request, where there is one
        self.cookie = cookies.read(request, conf.cookie_name)
        self.visitor = self.cookie.value
        self.is_new = False  # the visitor got their id in this request
        self.other_cookies: dict[str, str] = {}  # values to set with the response, by name
        self.is_personal = False  # the response holds something of this person's
        self.has_joined = False  # the visitor has become a customer, and needs no cookie
        self.has_withdrawn = False  # this request takes consent back
        self.signed_out: Any = None  # the user who left during this request
        self.shown: set[str] = set()  # products in the page's inline widgets

    @staticmethod
    def of(request: HttpRequest) -> "Visit":
        """Returns a request's visit, creating it if need be. The middleware then looks at that request."""
        own = django_request(request)
        visit = Visit.existing(own)
        if visit is None:
            visit = own.__dict__["_recommender_visit"] = Visit(own)
        if own is not request:
            visit.wrapper = request
        return visit

    @staticmethod
    def existing(request: HttpRequest) -> "Visit | None":
        """Returns a request's visit if it has one already."""
        return request.__dict__.get("_recommender_visit")

    @property
    def sends_gpc(self) -> bool:
        return self.request.META.get("HTTP_SEC_GPC") == "1"

    @property
    def is_robot(self) -> bool:
        """Whether the request is a bot's, or a browser's prefetch."""
        return robots.is_prefetch(self.request) or robots.has_bot_agent(self.request)

    @property
    def consents(self) -> bool:
        """Whether the request is from a person who allows tracking. It reads none of our tables."""
        if self.has_withdrawn or self.sends_gpc or self.is_robot or robots.lacks_agent(self.request):
            return False
        return get_catalog().may_track(self.request)

    @property
    def confirms_visitor(self) -> bool:
        """Whether this request should be recorded as the proof that a guest's browser keeps cookies.

        That is when the cookie first comes back, and at each renewal, which makes up for a lost write.
        """
        if not (self.cookie.needs_renewal and self.visitor.endswith(COOKIE_ID_SUFFIX)):
            return False
        return self.signed_out is None and not self.customer and self.may_record

    @property
    def customer(self) -> str:
        return customer_key(self.signed_out or getattr(self.request, "user", None))

    @cached_property
    def is_tracked(self) -> bool:
        """Whether there is consent, tracking is switched on, and the person does not object to profiling."""
        is_allowed = self.consents and config_cache.preferences().tracking_on
        return is_allowed and not objects_to_profiling(self.customer or self.visitor)

    @property
    def may_record(self) -> bool:
        """Like `is_tracked`, but consent is enough while our tables cannot be read.

        The rows then wait in the backlog, which applies the tracking switch and objections later.
        """
        try:
            return self.is_tracked
        except DatabaseError:
            return self.consents

    @property
    def person(self) -> str:
        """The key whose history this response may show; "" if there is none or it is off limits."""
        if self.signed_out is not None or not self.is_tracked:
            return ""
        return self.customer or self.visitor

    def identify(self) -> str:
        """Like `person`, but a guest whom we have not met gets an id."""
        return self.actor() if self.signed_out is None else ""

    def actor(self) -> str:
        """Returns the key to store this request's events under, even if its user has just signed out."""
        if not self.may_record:
            return ""
        return self.customer or self.own_visitor()

    def sign_in(self) -> None:
        """Forgets what was worked out for the request's previous user."""
        self.signed_out = None
        self.__dict__.pop("is_tracked", None)

    def withdraw(self) -> None:
        """Treats the request as one without consent, and has the response delete our cookies."""
        self.has_withdrawn = True
        self.visitor = ""
        self.__dict__.pop("is_tracked", None)

    def own_visitor(self) -> str:
        """Returns the browser's guest id, making one if it has none."""
        if not self.visitor:
            self.visitor = VISITOR_PREFIX + token_urlsafe(10)[:_COOKIE_ID_LENGTH] + COOKIE_ID_SUFFIX
            self.is_new = True
        return self.visitor

    def keep_private(self) -> None:
        """Keeps the response out of shared caches. `cache_page` acts before any middleware could."""
        self.is_personal = True
        for request in (self.request, self.wrapper):
            keep_out_of_page_cache(request)

    def is_cacheable(self, response: HttpResponseBase) -> bool:
        """Whether a cache may give this response to other people, so that it must not set our cookie."""
        if self.is_personal or self.request.method not in ("GET", "HEAD"):
            return False
        if _PROXY_CACHE_HEADER in self.request.META:
            return True
        names = ("Cache-Control", *_CDN_HEADERS)
        controls = [response.headers[name] for name in names if name in response.headers]
        if not controls:
            return "Expires" in response.headers
        return any(_SHARED.search(control) and not _PRIVATE.search(control) for control in controls)

    def update_response(self, response: HttpResponseBase) -> None:
        """Sets, renews or deletes our cookies, and keeps a personal response out of caches."""
        if self.has_withdrawn:
            self._delete_cookies(response, conf.cookie_name, arms_cookie_name())
        elif self.has_joined or self.signed_out is not None:
            self._delete_cookies(response, conf.cookie_name)
        elif (self.is_new or self.cookie.needs_renewal) and self._takes_cookie(response):
            cookies.write(self.request, response, conf.cookie_name, self.visitor, provisional=self.is_new)
        if self.other_cookies and self._takes_cookie(response):
            for name, value in self.other_cookies.items():
                cookies.write(self.request, response, name, value)

        sets_cookie = any(name in response.cookies for name in (conf.cookie_name, *self.other_cookies))
        if self.is_personal or sets_cookie:
            patch_cache_control(response, private=True)
            for name in _CDN_HEADERS:
                response.headers.pop(name)

    def _delete_cookies(self, response: HttpResponseBase, *names: str) -> None:
        for name in names:
            if name in self.request.COOKIES:
                cookies.delete(response, name)

    def _takes_cookie(self, response: HttpResponseBase) -> bool:
        # A form from another site, such as a payment page, is sent without the browser's cookie.
        # Setting one would replace it, and lose the guest's history.
        if self.request.method != "GET" and self.request.META.get("HTTP_SEC_FETCH_SITE") == "cross-site":
            return False
        return self.may_record and not self.is_cacheable(response)
