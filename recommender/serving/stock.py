"""Asks the shop's database what may be shown now."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest

from recommender.catalog import Item, get_catalog
from recommender.database import batched
from recommender.products import key_of


class Stock:
    """Remembers its answers, so it lives no longer than one request or one batch of an export."""

    def __init__(self, request: HttpRequest | None) -> None:
        self.catalog, self.request = get_catalog(), request
        self._products: dict[str, Any] = {}
        self._items: dict[str, Item] = {}

    def check(self, keys: Iterable[str]) -> None:
        for batch in batched({key for key in keys if key and key not in self._products}):
            self._products.update(dict.fromkeys(batch))
            for product in self.catalog.available(self.catalog.queryset.filter(pk__in=batch), self.request):
                self._products[key_of(product)] = product

    def product(self, key: str) -> Any:
        """A product that was checked and found available, or None."""
        return self._products.get(key)

    def item(self, key: str) -> Item:
        if key not in self._items:
            self._items[key] = self.catalog.describe(self._products[key])
        return self._items[key]
