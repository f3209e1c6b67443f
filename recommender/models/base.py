from collections.abc import Iterable
from enum import Enum
from hashlib import blake2b
from typing import Any

from django.db import models

from recommender.core.packing import pack, unpack

KEY_LENGTH = 191


class KeyField(models.CharField):
    """Text that names a product, a person or an order, and is compared exactly on every database."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("max_length", KEY_LENGTH)
        super().__init__(*args, **kwargs)

    def db_parameters(self, connection: Any) -> Any:
        parameters = super().db_parameters(connection)
        if connection.vendor == "mysql":
            parameters["collation"] = "utf8mb4_bin"
        return parameters


class PackedListsField(models.BinaryField):
    """Holds a list of lists of strings, as a `JSONField` would, in a fraction of the space."""

    def get_prep_value(self, value: Any) -> bytes:
        return pack(value)

    def from_db_value(self, value: bytes | memoryview, *context: Any) -> list[list[str]]:
        return unpack(bytes(value))

    def value_to_string(self, instance: models.Model) -> Any:
        """Gives Django's serializers the lists themselves, as a `JSONField` does."""
        return self.value_from_object(instance)


class CachedConfig(models.Model):
    """A model that workers keep in memory: see `recommender.core.config_cache`."""

    class Meta:
        abstract = True


def choices(members: Iterable[Enum]) -> list[tuple[Any, str]]:
    return [(member.value, member.name.replace("_", " ").lower()) for member in members]


def fingerprint(*parts: object) -> int:
    """A 64-bit hash that says "the same thing again" in a unique column. It is stored: never change it."""
    digest = blake2b("\x1f".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
