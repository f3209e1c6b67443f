"""Reads the shop's queryset or list: first only its keys, and then the products of one page."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Protocol

from django.db.models import Manager, Model, QuerySet

from recommender.core.db import batched
from recommender.core.django_internals import is_filterable_model_queryset, without_slice
from recommender.core.products import key_of, parent_key
from recommender.serving.listing.parents import parent_keys
from recommender.serving.listing.request import MAX_PRODUCTS


class Source(Protocol):
    """The shop's products, as rows that are numbered in the shop's own order."""

    def __len__(self) -> int: ...

    def keys(self) -> list[str]:
        """Returns the parent key of each of the first `MAX_PRODUCTS` rows."""

    def load(self, rows: Sequence[int]) -> list[Any]:
        """Returns these of the first `MAX_PRODUCTS` rows."""

    def overflow(self, start: int, stop: int) -> list[Any]:
        """Returns a range of the rows after those."""


def source_of(products: Iterable[Any]) -> Source:
    if isinstance(products, Manager):
        products = products.all()
    if isinstance(products, QuerySet) and is_filterable_model_queryset(without_slice(products)):
        return _QuerySetSource(products)
    return _ListSource(list(products))


def key_of_item(item: Any) -> str:
    """Returns the parent key of a product, of a primary key, or of a search result that has a `pk`."""
    if isinstance(item, Model):
        return parent_key(item)
    return key_of(getattr(item, "pk", item))


class _ListSource:
    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def keys(self) -> list[str]:
        return [key_of_item(item) for item in self.items[:MAX_PRODUCTS]]

    def load(self, rows: Sequence[int]) -> list[Any]:
        return [self.items[row] for row in rows]

    def overflow(self, start: int, stop: int) -> list[Any]:
        return self.items[start:stop]


class _QuerySetSource:
    """Loads a page through the shop's own queryset, so its annotations and prefetches are kept."""

    def __init__(self, queryset: QuerySet) -> None:
        # Without an order, the database may return the rows differently for each page.
        needs_order = not queryset.ordered and is_filterable_model_queryset(queryset)
        self.queryset = queryset.order_by("pk") if needs_order else queryset

    @cached_property
    def primary_keys(self) -> list[Any]:
        return list(self.queryset.prefetch_related(None).values_list("pk", flat=True)[:MAX_PRODUCTS])

    @cached_property
    def size(self) -> int:
        if len(self.primary_keys) < MAX_PRODUCTS:
            return len(self.primary_keys)
        return self.queryset.count()

    def __len__(self) -> int:
        return self.size

    def keys(self) -> list[str]:
        return parent_keys(self.queryset.model, self.primary_keys)

    def load(self, rows: Sequence[int]) -> list[Any]:
        wanted = [self.primary_keys[row] for row in rows]
        found = {}
        for batch in batched(wanted):
            for product in without_slice(self.queryset).filter(pk__in=batch):
                found[product.pk] = product
        return [found[pk] for pk in wanted if pk in found]  # one may just have been deleted

    def overflow(self, start: int, stop: int) -> list[Any]:
        return list(self.queryset[start:stop])
