"""The element that stands for a widget until the script fills it.

It holds the tag's options and nothing of the visitor, so its page can be cached. They are signed, so that a
browser cannot name a template or a count of its own. A filter by a private attribute is also encrypted.
"""

from typing import Any

from django.core import signing
from django.core.exceptions import PermissionDenied
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from recommender.core import encryption
from recommender.core.attributes import is_public_attribute
from recommender.serving.where import split_lookup
from recommender.serving.widgets.display import Display

Options = dict[str, Any]  # keyword arguments for `ListRequest.of`, and a `Display` under "display"

_SALT = "recommender.widget"
# Cached pages hold the values in this order, and outlive an upgrade. Add new ones at the end.
_FIELDS = (
    "placement",
    "context",
    "count",
    "category",
    "template",
    "language",
    "for_members",
    "where",
    "exclude",
    "display",
)


def render(options: Options, *, for_members: bool = False) -> SafeString:
    """Returns the placeholder. One that is `for_members` is filled only for a signed-in user."""
    signed = sign(options, for_members=for_members)
    return format_html('<div data-recommender-widget="{}" hidden></div>', signed)


def sign(options: Options, *, for_members: bool) -> str:
    """Returns the text that `read` takes."""
    values = {**options, "language": get_language() or "", "for_members": for_members}
    values["display"] = options["display"].to_json()
    if not all(is_public_attribute(split_lookup(key)[0]) for key in options["where"]):
        values["where"] = encryption.encrypt(options["where"])
    return signing.Signer(salt=_SALT).sign_object([values[name] for name in _FIELDS])


def read(signed: str, *, is_guest: bool = False) -> tuple[Options, str]:
    """Returns a placeholder's options and its page's language, or raises `BadSignature`.

    Raises `PermissionDenied` if a guest sends the placeholder of a page that needs a login.
    """
    values = signing.Signer(salt=_SALT).unsign_object(signed)
    options = dict(zip(_FIELDS, values, strict=False))
    if options.pop("for_members", False) and is_guest:
        raise PermissionDenied
    if isinstance(options.get("where"), str):
        options["where"] = encryption.decrypt(options["where"])
    options["display"] = Display.from_json(options.get("display", {}))
    language = options.pop("language")
    return options, language
