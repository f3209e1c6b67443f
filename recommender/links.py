"""The signed token in a widget's link. It names a slot in an impression, and never a person."""

from urllib.parse import urlsplit
from uuid import UUID

from django.utils.crypto import constant_time_compare, salted_hmac

PARAMETER = "rec"


def token(impression: UUID, position: int) -> str:
    slot = f"{impression.hex}-{position}"
    return f"{slot}-{salted_hmac('recommender.click', slot, algorithm='sha256').hexdigest()[:16]}"


def read(text: str) -> tuple[UUID, int] | None:
    """The impression and position that a genuine token names."""
    try:
        impression, position, _ = text.split("-")
        slot = UUID(impression), int(position)
    except ValueError:
        return None
    return slot if constant_time_compare(text, token(*slot)) else None


def with_token(url: str, token: str) -> str:
    parts = urlsplit(url)
    return parts._replace(query="&".join(filter(None, [parts.query, f"{PARAMETER}={token}"]))).geturl()
