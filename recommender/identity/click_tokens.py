"""The signed token in a widget's link. It names a slot in an impression, and never a person."""

from functools import cache
from hashlib import blake2b
from uuid import UUID

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

PARAMETER = "rec"
# widget.js takes the token out of a link, so that the address is one that caches know. It travels in this
# cookie instead, which lasts for seconds and is sent to the link's own path alone.
COOKIE = "recommender_click"


def token(impression: UUID, position: int, secret: str | bytes = "") -> str:
    """Returns the token for a position in a list: "<impression>-<position>-<signature>"."""
    slot = f"{impression.hex}-{position}"
    signature = blake2b(slot.encode(), key=_key(secret or settings.SECRET_KEY), digest_size=8)
    return f"{slot}-{signature.hexdigest()}"


def read(text: str) -> tuple[UUID, int] | None:
    """Returns the impression and position that a token names, or None if it is not genuine."""
    if not text.isascii():
        return None
    try:
        impression_hex, position_text, _signature = text.split("-")
        impression, position = UUID(impression_hex), int(position_text)
    except ValueError:
        return None
    # Links in e-mails are still followed after a change of SECRET_KEY.
    for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS):
        if constant_time_compare(text, token(impression, position, secret)):
            return impression, position
    return None


def with_token(url: str, token: str) -> str:
    """Adds a token to the query of a URL, before any fragment."""
    address, hash_sign, fragment = url.partition("#")
    separator = "&" if "?" in address else "?"
    return f"{address}{separator}{PARAMETER}={token}{hash_sign}{fragment}"


@cache
def _key(secret: str | bytes) -> bytes:
    return salted_hmac("recommender.click", "", secret, algorithm="sha256").digest()
