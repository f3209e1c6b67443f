"""The element that stands for a widget until the script fills it.

It holds the tag's options and nothing of the visitor, so its page can be cached. They are signed, so that a
browser cannot name a template or a count of its own.
"""

from typing import Any

from django.core import signing
from django.core.exceptions import PermissionDenied
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language

Options = dict[str, Any]  # keyword arguments for `ListRequest.of`

_SALT = "recommender.widget"
# Cached pages hold the values in this order, and outlive an upgrade. Add new ones at the end.
_FIELDS = ("placement", "context", "count", "category", "template", "language", "for_members")


def render(options: Options, *, for_members: bool = False) -> SafeString:
    """Returns the placeholder. One that is `for_members` is filled only for a signed-in user."""
    values = {**options, "language": get_language() or "", "for_members": for_members}
    signed = signing.Signer(salt=_SALT).sign_object([values[name] for name in _FIELDS])
    return format_html('<div data-recommender-widget="{}" hidden></div>', signed)


def read(signed: str, *, is_guest: bool = False) -> tuple[Options, str]:
    """Returns a placeholder's options and its page's language, or raises `BadSignature`.

    Raises `PermissionDenied` if a guest sends the placeholder of a page that needs a login.
    """
    values = signing.Signer(salt=_SALT).unsign_object(signed)
    options = dict(zip(_FIELDS, values, strict=False))
    if options.pop("for_members", False) and is_guest:
        raise PermissionDenied
    language = options.pop("language")
    return options, language
