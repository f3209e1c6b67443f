"""From the shop's products to our text keys and back. Keys are made here and nowhere else."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.db.models.signals import post_save
from django.urls import ResolverMatch

from recommender.catalog import Catalog, get_catalog
from recommender.core.db import batched
from recommender.core.runtime import worker

_PAGE_MEMORY = 300  # seconds for which a URL is trusted to show the same product
# `Catalog.variants` is a table of its own, so its primary keys repeat those of the products.
_VARIANT_PREFIX = "variant:"


def key_of(product: Any) -> str:
    """The key of a product, of a variant, or of a product's primary key."""
    catalog = get_catalog()
    if is_separate_variant(product, catalog):
        return f"{_VARIANT_PREFIX}{product.pk}"
    if isinstance(product, Model):
        return str(product.pk)
    return str(catalog.queryset.model._meta.pk.to_python(product))


def parent_key(product: Model) -> str:
    """The key under which a product is learnt and shown: its parent's, if it is a variant."""
    catalog = get_catalog()
    if is_separate_variant(product, catalog):
        return _parent_key_of_variant(product, catalog)
    parent = catalog.parent(product) or product
    if isinstance(parent, Model) and not is_product(parent, catalog):
        raise ValueError(not_a_product(parent))  # its key would name another
    return key_of(parent)


def _parent_key_of_variant(variant: Model, catalog: Catalog) -> str:
    """Reads the foreign key's column where that is enough, so that a cart costs no query per line."""
    field: Any = variant._meta.get_field(catalog.variant_parent_field)
    column = getattr(variant, field.attname)
    if column is None:
        raise ValueError(f"The variant {variant!r} belongs to no product.")
    if field.target_field.primary_key and not products_have_parents(catalog):
        return key_of(column)
    return parent_key(getattr(variant, field.name))


def products_have_parents(catalog: Catalog) -> bool:
    """Whether some rows of the catalogue's own queryset may be variants of others."""
    return type(catalog).parent is not Catalog.parent


def is_product(value: Any, catalog: Catalog) -> bool:
    return _is_row_of(value, catalog.queryset)


def is_separate_variant(value: Any, catalog: Catalog) -> bool:
    """Whether the value is an instance of the model behind `Catalog.variants`."""
    return catalog.variants is not None and _is_row_of(value, catalog.variants)


def _is_row_of(value: Any, queryset: QuerySet) -> bool:
    """Through any proxy or subclass of the queryset's model, or a table that it inherits from."""
    meta = queryset.model._meta
    if isinstance(value, meta.concrete_model):
        return True
    return isinstance(value, Model) and value._meta.concrete_model in meta.get_parent_list()


def not_a_product(value: Any) -> str:
    """Returns the message for something that was given in place of a product, with the likely remedy."""
    catalog = get_catalog()
    message = f"{value!r} is not a product of the catalogue."
    if isinstance(value, Model) and catalog.variants is None:
        for field in value._meta.fields:
            if field.related_model is catalog.queryset.model._meta.concrete_model:
                return (
                    f"{message} If it is a variant, give the catalogue class "
                    f"variants = {value._meta.object_name}.objects.all() and "
                    f"variant_parent_field = {field.name!r}."
                )
    return f"{message} Pass the saved instance."


def reference_of(product: Model) -> str:
    """The name of a product or a variant in files and in the API."""
    catalog = get_catalog()
    field = catalog.reference_field
    if is_separate_variant(product, catalog):
        field = catalog.variant_reference_field
    reference = getattr(product, field) if field else None
    return "" if reference is None else str(reference)


def by_key(keys: Iterable[str]) -> dict[str, Any]:
    """The products that exist, whether or not they may be shown."""
    return _find(get_catalog().queryset, "pk", keys)


def variants_by_key(keys: Iterable[str]) -> dict[str, Any]:
    """The rows of `Catalog.variants` that have these keys. Products' keys find nothing."""
    primary_keys = [key.removeprefix(_VARIANT_PREFIX) for key in keys if key.startswith(_VARIANT_PREFIX)]
    return {key_of(variant): variant for variant in variants_by_primary_key(primary_keys).values()}


def variants_by_primary_key(texts: Iterable[str]) -> dict[str, Any]:
    catalog = get_catalog()
    if catalog.variants is None:
        return {}
    return _find(catalog.variants.select_related(catalog.variant_parent_field), "pk", texts)


def by_reference(references: Iterable[str], *, prefer_variants: bool = False) -> dict[str, Any]:
    """The products and variants that have these references.

    A variant's SKU may also be a product's reference. It then names the product, as it does in the lists
    that we give out, unless `prefer_variants` is set, as it is for order lines.
    """
    texts = list(references)
    catalog = get_catalog()
    found = _find(catalog.queryset, catalog.reference_field, texts)
    if catalog.variants is None:
        return found
    if not prefer_variants:
        # "007" finds product 7, but a variant that is spelled so comes first.
        texts = [text for text in texts if text not in found or reference_of(found[text]) != text]
    return found | variants_by_reference(texts)


def primary_keys_by_reference(references: Iterable[str]) -> dict[str, Any]:
    """The primary keys of the products that have these references, at less cost than `by_reference`."""
    catalog = get_catalog()
    bare = catalog.queryset.model._base_manager.only(catalog.reference_field)
    return {text: product.pk for text, product in _find(bare, catalog.reference_field, references).items()}


def variants_by_reference(references: Iterable[str]) -> dict[str, Any]:
    """The rows of `Catalog.variants` that have these references, and belong to a product."""
    catalog = get_catalog()
    if catalog.variants is None or not catalog.variant_reference_field:
        return {}
    variants = catalog.variants.filter(**{f"{catalog.variant_parent_field}__isnull": False})
    if products_have_parents(catalog):
        variants = variants.select_related(catalog.variant_parent_field)
    return _find(variants, catalog.variant_reference_field, filter(None, references))


def by_sku_or_primary_key(values: Iterable[Any]) -> dict[Any, Any]:
    """Finds what the shop's code has named without an instance.

    Text is a variant's reference if a variant has it. Anything else is a product's primary key.
    """
    values = set(values)
    found: dict[Any, Any] = variants_by_reference(value for value in values if isinstance(value, str))
    texts = {value: str(value) for value in values if value not in found}
    products = by_key(texts.values())
    return found | {value: products[text] for value, text in texts.items() if text in products}


def _find(queryset: QuerySet, name: str, texts: Iterable[str]) -> dict[str, Any]:
    """Returns the rows whose field `name` holds one of the texts, by text."""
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
