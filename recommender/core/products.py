"""From the shop's products to our text keys and back. Keys are made here and nowhere else."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model
from django.db.models.signals import post_save
from django.urls import ResolverMatch

from recommender.catalog import Catalog, get_catalog
from recommender.core.db import batched
from recommender.core.runtime import worker

_PAGE_MEMORY = 300  # seconds for which a URL is trusted to show the same product


def key_of(product: Any) -> str:
    """The key of a product, or of a product's primary key."""
    if isinstance(product, Model):
        return str(product.pk)
    return str(get_catalog().queryset.model._meta.pk.to_python(product))


def parent_key(product: Model) -> str:
    """The key under which a product is learnt and shown: its parent's, if it is a variant."""
    catalog = get_catalog()
    parent = catalog.parent(product) or product
    if isinstance(parent, Model) and not is_product(parent, catalog):
        raise ValueError(f"{parent!r} is not a product of the catalogue.")  # its key would name another
    return key_of(parent)


def is_product(value: Any, catalog: Catalog) -> bool:
    """Through any proxy or subclass of the catalogue's model, or a table that it inherits from."""
    meta = catalog.queryset.model._meta
    if isinstance(value, meta.concrete_model):
        return True
    return isinstance(value, Model) and value._meta.concrete_model in meta.get_parent_list()


def reference_of(product: Model) -> str:
    """The product's name in files and in the API."""
    reference = getattr(product, get_catalog().reference_field)
    return "" if reference is None else str(reference)


def by_key(keys: Iterable[str]) -> dict[str, Any]:
    """The products that exist, whether or not they may be shown."""
    return _find("pk", keys)


def by_reference(references: Iterable[str]) -> dict[str, Any]:
    return _find(get_catalog().reference_field, references)


def _find(name: str, texts: Iterable[str]) -> dict[str, Any]:
    queryset = get_catalog().queryset
    meta = queryset.model._meta
    field = meta.pk if name == "pk" else meta.get_field(name)
    values = {}
    for text in texts:
        try:
            values[text] = field.to_python(text)
        except ValidationError:
            continue
    possible = {value for value in values.values() if value is not None and "\0" not in str(value)}
    found = {
        getattr(product, name): product
        for batch in batched(value for value in possible if not isinstance(value, int) or abs(value) < 2**63)
        for product in queryset.filter(**{f"{name}__in": batch})
    }
    return {text: found[value] for text, value in values.items() if value in found}


def is_product_page(match: ResolverMatch | None) -> bool:
    return match is not None and match.view_name == get_catalog().product_view


def page_product(match: ResolverMatch | None) -> str:
    """The parent key of the product that a page shows, or "" for any other page."""
    if match is None or not is_product_page(match):
        return ""
    catalog = get_catalog()
    lookup = tuple(catalog.view_lookup(match.kwargs).items())
    try:
        return _page_product(catalog, lookup) if lookup else ""
    except (IndexError, ValueError, ValidationError):
        return ""


@worker.memoize(20_000, seconds=_PAGE_MEMORY)
def _page_product(catalog: Catalog, lookup: tuple[tuple[str, Any], ...]) -> str:
    """Raises where there is no such product, so that a miss is not remembered."""
    post_save.connect(_forget_pages, sender=catalog.queryset.model)
    return parent_key(catalog.queryset.filter(*lookup).prefetch_related(None)[0])


def _forget_pages(**signal: Any) -> None:
    _page_product.cache_clear()
