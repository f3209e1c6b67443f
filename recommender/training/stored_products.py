"""Keeps our copy of the catalogue up to date."""

from collections.abc import Iterable
from datetime import datetime
from math import ceil
from typing import Any

from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core.db import atomic, batched
from recommender.core.errors import log_errors
from recommender.core.products import by_key, key_of, parent_key, reference_of
from recommender.engine.text.markup import plain_text
from recommender.models import StoredProduct, Watermark
from recommender.models.base import fingerprint

_CHANGED = "products changed"
_COPIED_PER_TURN = 5000

_COPIED_FIELDS = (
    "parent",
    "reference",
    "title",
    "text",
    "brand",
    "category_lines",
    "also_in",
    "attributes",
    "filter_lines",
    "price",
    "added_by_shop",
    "listed",
)


def copy_catalog() -> None:
    """Copies every product again, and marks those that have left the catalogue."""
    keys = _catalog_keys()
    _copy_products(keys)
    for gone in batched(_listed_keys() - keys):
        StoredProduct.objects.filter(key__in=gone).update(listed=False)


def copy_new_products() -> None:
    """Copies only the products that are not listed yet."""
    _copy_products(_catalog_keys() - _listed_keys())


def copy_changes(turn: int) -> None:
    """Copies the new products, and the others whose turn it is. A small catalogue is copied whole."""
    keys = _catalog_keys()
    turns = ceil(len(keys) / _COPIED_PER_TURN)
    due = {key for key in keys if fingerprint(key) % turns == turn % turns}
    _copy_products(due | (keys - _listed_keys()))


def has_changed_since(time: datetime) -> bool:
    """Returns whether a product has been added to the copy, or has changed in it."""
    changed = Watermark.read(_CHANGED)
    return (changed is not None and changed > time) or StoredProduct.objects.filter(added__gt=time).exists()


def _catalog_keys() -> set[str]:
    products = get_catalog().queryset.all().prefetch_related(None).order_by()
    return set(map(str, products.values_list("pk", flat=True)))


def _listed_keys() -> set[str]:
    return set(StoredProduct.objects.filter(listed=True).values_list("key", flat=True))


def _copy_products(keys: Iterable[str]) -> None:
    # The first copy finds a whole catalogue, which is not new to the shop's customers.
    added = timezone.now() if StoredProduct.objects.exists() else None
    for batch in batched(sorted(keys)):
        _save(_describe_all(by_key(batch), added))


def _describe_all(products: dict[str, Any], added: datetime | None) -> list[StoredProduct]:
    """Returns unsaved rows. A product that cannot be described is left out, so that training goes on."""
    stored_products = []
    for key, product in products.items():
        with log_errors(f"describe product {key}"):
            stored_products.append(_describe(product, added))
    if stored_products or StoredProduct.objects.exists():
        return stored_products
    # No product has ever been described, so the fault is in the catalogue class. Let it fail the run.
    return [_describe(product, added) for product in products.values()]


def _save(stored_products: list[StoredProduct]) -> None:
    """Inserts the new stored products, and updates those that have changed."""
    stored = {}
    rows = StoredProduct.objects.filter(key__in=[stored_product.key for stored_product in stored_products])
    for key, *values in rows.values_list("key", *_COPIED_FIELDS):
        stored[key] = values
    new = []
    changed = []
    for stored_product in stored_products:
        if stored_product.key not in stored:
            new.append(stored_product)
        elif stored[stored_product.key] != [getattr(stored_product, name) for name in _COPIED_FIELDS]:
            changed.append(stored_product)
    with atomic():
        StoredProduct.objects.bulk_create(new, ignore_conflicts=True)
        for stored_product in changed:
            stored_product.save(update_fields=_COPIED_FIELDS)
        if changed:
            Watermark.write(_CHANGED, timezone.now())


def _describe(product: Any, added: datetime | None) -> StoredProduct:
    item = get_catalog().describe(product)
    key = key_of(product)
    parent = parent_key(product)
    stored_product = StoredProduct(
        key=key,
        parent="" if parent == key else parent,
        reference=reference_of(product),
        title=item.title,
        text=plain_text(item.text)[: StoredProduct.MAX_TEXT],
        brand=item.brand,
        category_lines=StoredProduct.lines(item.categories),
        also_in=item.also_in,
        attributes=item.attributes,
        price=None if item.price is None else float(item.price),
        added=added,
        added_by_shop=item.added,
    )
    stored_product.index_for_filters()
    return stored_product
