"""Asks the shop's database which products may be shown now."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from django.db import connections
from django.http import HttpRequest

from recommender.catalog import Item, get_catalog
from recommender.core import config_cache
from recommender.core.db import batched, savepoint
from recommender.core.products import key_of
from recommender.core.runtime import worker
from recommender.models import Fee

_SMOOTHING = 0.05


@dataclass
class _UnavailableShare:
    """A moving average of the share of candidates that could not be shown."""

    average: float = 0.2

    def update(self, asked: int, found: int) -> None:
        self.average += _SMOOTHING * (1 - found / asked - self.average)


_unavailable_share = worker.state(_UnavailableShare, survives_fork=True)


@config_cache.cached
def fee_keys() -> frozenset[str]:
    """Returns the products that are postage or other fees."""
    return Fee.keys()


def catalog_savepoint() -> AbstractContextManager:
    """Keeps a query that fails in the shop's catalogue class from spoiling the shop's transaction."""
    return savepoint(connections[get_catalog().queryset.db])


def spares_for(count: int) -> int:
    """Returns how many more than `count` products to load, so that one query nearly always finds enough."""
    return 1 + round(3 * count * _unavailable_share().average)


class Stock:
    """The available products, by key. It remembers its answers, so it serves one page or one export batch."""

    def __init__(self, request: HttpRequest | None) -> None:
        self.catalog = get_catalog()
        self.request = request
        self._products: dict[str, Any] = {"": None}  # a reason may name no product
        self._items: dict[str, Item] = {}

    def load(self, keys: Iterable[str]) -> None:
        """Asks `Catalog.available` about those of the keys that it has not been asked about.

        Fees are never asked about, so they are in no list and no reason.
        """
        for batch in batched(set(keys).difference(self._products, fee_keys())):
            products = self.catalog.queryset.filter(pk__in=batch)
            found = {key_of(product): product for product in self.catalog.available(products, self.request)}
            self._products |= dict.fromkeys(batch) | found
            _unavailable_share().update(len(batch), len(found.keys() & batch))

    def product(self, key: str) -> Any:
        """Returns a product that was loaded and found available, or None."""
        return self._products.get(key)

    def item(self, key: str) -> Item:
        """Returns the description of an available product."""
        if key not in self._items:
            self._items[key] = self.catalog.describe(self._products[key])
        return self._items[key]
