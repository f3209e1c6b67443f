"""Asks the shop's database what may be shown now."""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from django.db.models import Expression, Manager, QuerySet
from django.http import HttpRequest

from recommender.catalog import Item, get_catalog
from recommender.database import batched
from recommender.products import key_of


class _Shortfall:
    """The share of the products lately asked for that could not be shown."""

    share = 0.2

    def note(self, asked: int, found: int) -> None:
        self.share += 0.05 * (1 - found / asked - self.share)


_shortfall = _Shortfall()


def spares_for(count: int) -> int:
    """How many more than `count` products to load, so that one query nearly always finds enough."""
    return 1 + round(3 * count * _shortfall.share)


_keys: ContextVar[list[str]] = ContextVar("recommender_stock")


class _Keys(Expression):
    """Those that are being checked. It lets us filter the shop's queryset once, and not for each list."""

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        keys = [self.output_field.get_db_prep_value(key, connection) for key in _keys.get()]
        return f"({', '.join(['%s'] * len(keys))})", keys


@lru_cache(maxsize=1)
def _filtered(products: QuerySet) -> QuerySet:
    return products.filter(pk__in=_Keys(products.model._meta.pk))


def _with_keys(products: QuerySet | Manager, keys: list[str]) -> QuerySet:
    _keys.set(keys)
    # A manager is asked each time, as its answer may depend on the tenant or the language.
    return _filtered(products.all() if isinstance(products, Manager) else products).all()


class Stock:
    """Remembers its answers, so it lives no longer than one request or one batch of an export."""

    def __init__(self, request: HttpRequest | None) -> None:
        self.catalog, self.request = get_catalog(), request
        self._products: dict[str, Any] = {"": None}  # a reason may name no product
        self._items: dict[str, Item] = {}

    def check(self, keys: Iterable[str]) -> None:
        for batch in batched(set(keys).difference(self._products)):
            available = self.catalog.available(_with_keys(self.catalog.queryset, batch), self.request)
            found = {key_of(product): product for product in available}
            self._products |= dict.fromkeys(batch) | found
            _shortfall.note(len(batch), len(found.keys() & batch))

    def product(self, key: str) -> Any:
        """A product that was checked and found available, or None."""
        return self._products.get(key)

    def item(self, key: str) -> Item:
        if key not in self._items:
            self._items[key] = self.catalog.describe(self._products[key])
        return self._items[key]
