"""Reads Oscar's product attributes, with one query for any number of products."""

from collections.abc import Iterable
from typing import Any

from django.db.models import F, Prefetch, QuerySet
from oscar.core.loading import get_model

# Rich text, files, images and entities are nothing to filter by.
_TYPES = ("text", "integer", "boolean", "float", "date", "datetime", "option", "multi_option")
_PREFETCHED = "recommender_attribute_values"


def prefetch_values() -> Prefetch:
    return Prefetch("attribute_values", _values(), to_attr=_PREFETCHED)


def attributes_of(products: Iterable[Any]) -> dict[str, Any]:
    """Returns the values of a product and its children together, by each attribute's code."""
    values: dict[str, list[Any]] = {}
    for product in products:
        rows = getattr(product, _PREFETCHED, None)
        if rows is None:
            rows = _values().filter(product=product)
        for row in rows:
            known = values.setdefault(row.attribute_code, [])
            value = _value_of(row)
            if value not in known:
                known.append(value)
    return {code: found[0] if len(found) == 1 else found for code, found in values.items()}


def _values() -> QuerySet:
    """Returns attribute values, with a row for each option that a multiple choice has."""
    values = get_model("catalogue", "ProductAttributeValue").objects.filter(attribute__type__in=_TYPES)
    return (
        values.defer("value_richtext")
        .annotate(
            attribute_code=F("attribute__code"),
            attribute_type=F("attribute__type"),
            option_name=F("value_option__option"),
            multi_option_name=F("value_multi_option__option"),
        )
        .order_by("pk", "multi_option_name")
    )


def _value_of(row: Any) -> Any:
    if row.attribute_type == "option":
        return row.option_name
    if row.attribute_type == "multi_option":
        return row.multi_option_name
    return getattr(row, f"value_{row.attribute_type}")
