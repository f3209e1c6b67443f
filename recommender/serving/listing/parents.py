"""Finds the keys under which a listing's products are learnt, without loading the products."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Model

from recommender.catalog import get_catalog
from recommender.core import config_cache
from recommender.core.db import batched, db_timeout
from recommender.core.products import (
    is_product,
    is_separate_variant,
    parent_key,
    primary_keys_by_reference,
    products_have_parents,
    variants_by_reference,
)
from recommender.models import StoredProduct


def parent_keys(model: type[Model], primary_keys: Sequence[Any]) -> list[str]:
    """Returns the parent key of each of these rows, which may be products or variants."""
    catalog = get_catalog()
    sample = model.__new__(model)
    if is_separate_variant(sample, catalog):
        primary_keys = _products_of_variants(model, primary_keys, catalog.variant_parent_field)
    elif not is_product(sample, catalog):
        raise ValueError(f"The queryset's model, {model.__name__}, is not the catalogue's.")

    keys = list(map(str, primary_keys))
    if not products_have_parents(catalog):
        return keys
    parents = _known_parents()
    for batch in batched(key for key in keys if key not in parents):
        variants = StoredProduct.objects.filter(key__in=batch).exclude(parent="")
        with db_timeout():
            found = dict(variants.values_list("key", "parent"))
        parents.update({key: found.get(key, "") for key in batch})
    return [parents[key] or key for key in keys]


def parent_keys_of_references(references: Sequence[str]) -> list[str]:
    """Returns the parent key of each reference, or "" for one that names no product or variant."""
    products = primary_keys_by_reference(references)
    product_keys = parent_keys(get_catalog().queryset.model, list(products.values()))
    keys = dict(zip(products, product_keys, strict=True))
    for reference, variant in variants_by_reference(set(references) - keys.keys()).items():
        keys[reference] = parent_key(variant)
    return [keys.get(reference, "") for reference in references]


def _products_of_variants(model: type[Model], primary_keys: Sequence[Any], parent_field: str) -> list[Any]:
    """Returns the primary key of each variant's product, or "" for one that has none."""
    products: dict[Any, Any] = {}
    for batch in batched(primary_keys):
        variants = model._base_manager.filter(pk__in=batch, **{f"{parent_field}__isnull": False})
        products.update(variants.values_list("pk", f"{parent_field}__pk"))
    return [products.get(pk, "") for pk in primary_keys]


@config_cache.memoize(1)
def _known_parents() -> dict[str, str]:
    """Each key's parent, or "". `Catalog.parent` needs an instance, so our copy of the catalogue is asked.

    It is filled on demand.
    """
    return {}
