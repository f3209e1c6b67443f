"""Hides a value that has to pass through a browser. Django's signing alone leaves it readable."""

import json
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.signing import BadSignature
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

_SALT = "recommender.encryption"


def encrypt(value: Any) -> str:
    """Returns a JSON value as text. AES-SIV always gives the same text, so a page's ETag holds."""
    return urlsafe_base64_encode(_cipher(settings.SECRET_KEY).encrypt(json.dumps(value).encode(), None))


def decrypt(text: str) -> Any:
    """Returns what `encrypt` was given under the secret key or a fallback, or raises `BadSignature`."""
    from cryptography.exceptions import InvalidTag

    for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS):
        with suppress(InvalidTag):
            return json.loads(_cipher(secret).decrypt(urlsafe_base64_decode(text), None))
    raise BadSignature


def _cipher(secret: str | bytes) -> Any:
    # Imported late, since most shops never need it.
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    return AESSIV(salted_hmac(_SALT, "key", secret, algorithm="sha512").digest())
