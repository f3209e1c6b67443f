"""Who is calling, and whom they may speak for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth import get_user_model
from django.core.signing import BadSignature
from django.utils import timezone
from django.utils.module_loading import import_string
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated, PermissionDenied
from rest_framework.request import Request

from recommender.api import tokens
from recommender.conf import conf
from recommender.core.db import db_timeout
from recommender.core.django_internals import django_request
from recommender.core.runtime import worker
from recommender.identity.accounts import account_of
from recommender.identity.visitors import VISITOR_PREFIX, customer_key
from recommender.models import OptOut

ACT_FOR_CUSTOMERS = "recommender.act_for_customers"

_TRUST_SECONDS = 2


@dataclass(frozen=True)
class Caller:
    person: str = ""  # a shopper's own key
    user: Any = None  # the account behind a key, a session or the shop's own token
    is_server: bool = False  # only a key makes one, so that no browser's session ever does

    @property
    def is_guest(self) -> bool:
        """Whether the caller has no key, session or customer token. A guest's token is free to anyone."""
        return self.user is None and (not self.person or self.person.startswith(VISITOR_PREFIX))

    def require(self, permission: str) -> None:
        """Raises unless the caller is a server or a staff member with this permission."""
        self.require_credentials()
        if not (self.is_server or getattr(self.user, "is_staff", False)):
            raise PermissionDenied("This is for staff, or for a server with a key.")
        if not self.user.has_perm(permission):
            raise PermissionDenied(f"This needs the permission {permission}.")

    def require_server(self, action: str) -> None:
        self.require_credentials()
        if not self.is_server:
            raise PermissionDenied(f"Only a server with a key may {action}.")
        self.require(ACT_FOR_CUSTOMERS)

    def resolve_person(self, named: str) -> str:
        """The person whom a request is about: the one that it names, or else the caller."""
        if named and named != self.person:
            self.require_server("act for someone else")
        return named or self.person

    def require_credentials(self) -> None:
        if not (self.person or self.user):
            raise NotAuthenticated("Send a token or a key, as Authorization: Bearer <token>.")


class CallerAuthentication(BaseAuthentication):
    """Leaves a `Caller` in `request.auth`."""

    def authenticate(self, request: Request) -> tuple[Any, Caller]:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        kind, _, signed = token.strip().partition(".")
        if is_bearer and kind in tokens.KINDS:
            caller = _from_token(kind, signed)
        elif user := _authenticate_user(request):
            caller = Caller(customer_key(user), user)
        elif is_bearer:
            raise AuthenticationFailed("The token is not one of ours.")
        else:
            caller = Caller()
        # REST framework hands this on to Django's request, where the shop's middleware expects a user.
        return getattr(django_request(request), "user", None), caller


def _authenticate_user(request: Request) -> Any:
    for name in conf.api_authentication:
        if found := import_string(name)().authenticate(request):
            _require_active(found[0])
            return found[0]
    return None


def _require_active(user: Any) -> None:
    """Refuses a deactivated account. A headless shop's customer may have no Django user, and passes."""
    if not getattr(user, "is_active", True):
        raise AuthenticationFailed("The account has been deactivated.")


def _from_token(kind: str, signed: str) -> Caller:
    try:
        name, *rest = tokens.read(kind, signed)
    except (BadSignature, UnicodeError):
        raise AuthenticationFailed("The token is not genuine.") from None
    if kind == tokens.KEY:
        return _server(name, *rest)
    if kind == tokens.CUSTOMER:
        if _has_expired(name, datetime.fromisoformat(rest[0])):
            raise AuthenticationFailed("The token has expired. Ask the shop's server for another.")
        _require_active(account_of(name))
    return Caller(name)


def _has_expired(customer: str, issued: datetime) -> bool:
    if timezone.now() > issued + tokens.CUSTOMER_LIFE:
        return True
    with db_timeout():
        return OptOut.objects.filter(pk=OptOut.digest_of(customer), erased_until__gte=issued).exists()


@worker.memoize(100, seconds=_TRUST_SECONDS)
def _server(pk: str, mark: str, serial: str) -> Caller:
    """Returns the caller behind a key. The user's permissions are cached along with it."""
    user = get_user_model()._default_manager.filter(pk=pk).first()
    if not (user and user.is_active and tokens.password_mark(user) == mark):
        raise AuthenticationFailed("The key has been revoked.")
    return Caller(user=user, is_server=True)
