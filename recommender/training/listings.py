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
from recommender.models import Listing, Watermark
from recommender.models.base import fingerprint

_CHANGED = "listings changed"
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
        Listing.objects.filter(key__in=gone).update(listed=False)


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
    return (changed is not None and changed > time) or Listing.objects.filter(added__gt=time).exists()


def _catalog_keys() -> set[str]:
    products = get_catalog().queryset.all().prefetch_related(None).order_by()
    return set(map(str, products.values_list("pk", flat=True)))


def _listed_keys() -> set[str]:
    return set(Listing.objects.filter(listed=True).values_list("key", flat=True))


def _copy_products(keys: Iterable[str]) -> None:
    # The first copy finds a whole catalogue, which is not new to the shop's customers.
    added = timezone.now() if Listing.objects.exists() else None
    for batch in batched(sorted(keys)):
        _save(_describe_all(by_key(batch), added))


def _describe_all(products: dict[str, Any], added: datetime | None) -> list[Listing]:
    """Returns unsaved listings. A product that cannot be described is left out, so that training goes on."""
    listings = []
    for key, product in products.items():
        with log_errors(f"describe product {key}"):
            listings.append(_describe(product, added))
    if listings or Listing.objects.exists():
        return listings
    # No product has ever been described, so the fault is in the catalogue class. Let it fail the run.
    return [_describe(product, added) for product in products.values()]


def _save(listings: list[Listing]) -> None:
    """Inserts the new listings, and updates those that have changed."""
    stored = {}
    rows = Listing.objects.filter(key__in=[listing.key for listing in listings])
    for key, *values in rows.values_list("key", *_COPIED_FIELDS):
        stored[key] = values
    new = []
    changed = []
    for listing in listings:
        if listing.key not in stored:
            new.append(listing)
        elif stored[listing.key] != [getattr(listing, name) for name in _COPIED_FIELDS]:
            changed.append(listing)
    with atomic():
        Listing.objects.bulk_create(new, ignore_conflicts=True)
        for listing in changed:
            listing.save(update_fields=_COPIED_FIELDS)
        if changed:
            Watermark.write(_CHANGED, timezone.now())


def _describe(product: Any, added: datetime | None) -> Listing:
    item = get_catalog().describe(product)
    key = key_of(product)
    parent = parent_key(product)
    listing = Listing(
        key=key,
        parent="" if parent == key else parent,
        reference=reference_of(product),
        title=item.title,
        text=plain_text(item.text)[: Listing.MAX_TEXT],
        brand=item.brand,
        category_lines=Listing.lines(item.categories),
        also_in=item.also_in,
        attributes=item.attributes,
        price=None if item.price is None else float(item.price),
        added=added,
        added_by_shop=item.added,
    )
    listing.index_for_filters()
    return listing
