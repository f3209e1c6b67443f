"""The signed token in a widget's link. It names a slot in an impression, and never a person."""

from functools import cache
from hashlib import blake2b
from uuid import UUID

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

PARAMETER = "rec"


def token(impression: UUID, position: int, secret: str | bytes = "") -> str:
    slot = f"{impression.hex}-{position}"
    signature = blake2b(slot.encode(), key=_key(secret or settings.SECRET_KEY), digest_size=8)
    return f"{slot}-{signature.hexdigest()}"


def read(text: str) -> tuple[UUID, int] | None:
    """The impression and position that a genuine token names. E-mails outlive a change of secret key."""
    try:
        impression, position, _ = text.split("-")
        slot = UUID(impression), int(position)
    except ValueError:
        return None
    secrets = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS) if text.isascii() else ()
    return slot if any(constant_time_compare(text, token(*slot, secret)) for secret in secrets) else None


def with_token(url: str, token: str) -> str:
    address, mark, fragment = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}{PARAMETER}={token}{mark}{fragment}"


@cache
def _key(secret: str | bytes) -> bytes:
    return salted_hmac("recommender.click", "", secret, algorithm="sha256").digest()
