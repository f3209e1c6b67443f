"""Keeps our copy of the catalogue up to date."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core.db import atomic, batched
from recommender.core.errors import log_errors
from recommender.core.products import by_key, key_of, parent_key, reference_of
from recommender.engine.text.markup import plain_text
from recommender.models import Listing

_DESCRIBED = (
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
    """Describes every product afresh."""
    keys = _catalog_keys()
    _describe(keys)
    for gone in batched(_listed_keys() - keys):
        Listing.objects.filter(key__in=gone).update(listed=False)


def copy_new_products() -> None:
    """Describes only the products that we have not met."""
    _describe(_catalog_keys() - _listed_keys())


def _catalog_keys() -> set[str]:
    products = get_catalog().queryset.all().prefetch_related(None).order_by()
    return set(map(str, products.values_list("pk", flat=True)))


def _listed_keys() -> set[str]:
    return set(Listing.objects.filter(listed=True).values_list("key", flat=True))


def _describe(keys: Iterable[str]) -> None:
    # The first copy finds a whole catalogue, which is not new to the shop's customers.
    added = timezone.now() if Listing.objects.exists() else None
    for batch in batched(sorted(keys)):
        stored = {
            row[0]: row[1:] for row in Listing.objects.filter(key__in=batch).values_list("key", *_DESCRIBED)
        }
        products = by_key(batch)
        fresh = list(_listings(products, added))
        if not fresh and not Listing.objects.exists():
            # The fault is in the catalogue class, not in a product, and must fail the run.
            fresh = [_listing(product, added) for product in products.values()]
        with atomic():
            Listing.objects.bulk_create(
                [one for one in fresh if one.key not in stored], ignore_conflicts=True
            )
            for listing in fresh:
                described = tuple(getattr(listing, name) for name in _DESCRIBED)
                if stored.get(listing.key, described) != described:
                    listing.save(update_fields=_DESCRIBED)


def _listings(products: dict[str, Any], added: datetime | None) -> Iterator[Listing]:
    """One product with, say, no picture must not stop all training."""
    for key, product in products.items():
        with log_errors(f"describe product {key}"):
            yield _listing(product, added)


def _listing(product: Any, added: datetime | None) -> Listing:
    item, key, parent = get_catalog().describe(product), key_of(product), parent_key(product)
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
