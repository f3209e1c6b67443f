"""Reads and writes our signed cookies, and tells when one must be signed again."""

from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils.crypto import salted_hmac

LIFETIME = timedelta(days=365)
RENEW_AFTER = timedelta(days=7)

_SALT = "recommender.visitor"
_SEPARATOR = "|"


class Cookie(NamedTuple):
    value: str = ""  # empty if the cookie is missing or not genuine
    needs_renewal: bool = False


def read(request: HttpRequest, name: str) -> Cookie:
    """Returns a cookie. It needs renewal if it is provisional, a week old, or signed by a fallback key."""
    content = request.get_signed_cookie(name, "", _SALT, max_age=RENEW_AFTER)
    is_recent = bool(content)
    if not is_recent:
        content = request.get_signed_cookie(name, "", _SALT)
    if not content:
        return Cookie()
    value, _, key_id = content.partition(_SEPARATOR)
    return Cookie(value, needs_renewal=not is_recent or key_id != _key_id())


def write(
    request: HttpRequest, response: HttpResponseBase, name: str, value: str, *, provisional: bool = False
) -> None:
    """Sets a cookie. A provisional one needs renewal as soon as it comes back."""
    content = value if provisional else value + _SEPARATOR + _key_id()
    response.set_signed_cookie(
        name,
        content,
        _SALT,
        max_age=LIFETIME,
        domain=settings.SESSION_COOKIE_DOMAIN,
        secure=settings.SESSION_COOKIE_SECURE or request.is_secure(),
        httponly=True,
        samesite="Lax",
    )


def delete(response: HttpResponseBase, name: str) -> None:
    response.delete_cookie(name, domain=settings.SESSION_COOKIE_DOMAIN, samesite="Lax")


def _key_id() -> str:
    """Identifies the current SECRET_KEY. Django accepts a fallback key's signature without saying so."""
    return salted_hmac("recommender.key-id", "", algorithm="sha256").hexdigest()[:8]
