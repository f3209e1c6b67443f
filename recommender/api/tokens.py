"""The three signed texts that a caller may hold. None of them is stored."""

from datetime import timedelta
from hashlib import sha256
from secrets import token_hex
from typing import Any

from django.core.signing import Signer
from django.utils import timezone

VISITOR, CUSTOMER, KEY = "rec-visitor", "rec-customer", "rec-key"
KINDS = (VISITOR, CUSTOMER, KEY)

CUSTOMER_LIFE = timedelta(hours=24)


def visitor_token(visitor: str) -> str:
    return _sign(VISITOR, visitor)


def customer_token(customer: str) -> str:
    return _sign(CUSTOMER, customer, timezone.now().isoformat())


def server_key(user: Any) -> str:
    return _sign(KEY, str(user.pk), password_mark(user), token_hex(4))


def password_mark(user: Any) -> str:
    """Ties a key to its user's password, so that changing the one revokes the other."""
    return sha256(user.password.encode()).hexdigest()[:16]


def read(kind: str, signed: str) -> list[str]:
    """What a token holds after its kind. Raises `BadSignature`."""
    return _signer(kind).unsign_object(signed)


def _sign(kind: str, *parts: str) -> str:
    return f"{kind}.{_signer(kind).sign_object(parts)}"


def _signer(kind: str) -> Signer:
    return Signer(salt=f"recommender.{kind}", sep=".")
