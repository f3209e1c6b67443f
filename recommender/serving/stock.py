"""Asks the shop's database what may be shown now."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpRequest

from recommender.catalog import Item, get_catalog
from recommender.core.db import batched
from recommender.core.products import key_of
from recommender.serving.narrowing import narrowed


class _Shortfall:
    """The share of the products lately asked for that could not be shown."""

    share = 0.2

    def note(self, asked: int, found: int) -> None:
        self.share += 0.05 * (1 - found / asked - self.share)


_shortfall = _Shortfall()


def spares_for(count: int) -> int:
    """How many more than `count` products to load, so that one query nearly always finds enough."""
    return 1 + round(3 * count * _shortfall.share)


class Stock:
    """Remembers its answers, so it lives no longer than one request or one batch of an export."""

    def __init__(self, request: HttpRequest | None) -> None:
        self.catalog, self.request = get_catalog(), request
        self._products: dict[str, Any] = {"": None}  # a reason may name no product
        self._items: dict[str, Item] = {}

    def check(self, keys: Iterable[str]) -> None:
        for batch in batched(set(keys).difference(self._products)):
            with narrowed(self.catalog.queryset, batch) as products:
                found = {key_of(one): one for one in self.catalog.available(products, self.request)}
            self._products |= dict.fromkeys(batch) | found
            _shortfall.note(len(batch), len(found.keys() & batch))

    def product(self, key: str) -> Any:
        """A product that was checked and found available, or None."""
        return self._products.get(key)

    def item(self, key: str) -> Item:
        if key not in self._items:
            self._items[key] = self.catalog.describe(self._products[key])
        return self._items[key]
