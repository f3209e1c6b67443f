"""Exports all that we hold on a person."""

import json
from dataclasses import asdict
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet

from recommender.core.db import batched
from recommender.core.products import reference_of, variants_by_key
from recommender.identity.people import Subject, person_for_access
from recommender.identity.records import rows_of
from recommender.models import Fallback, OptOut, StoredProduct
from recommender.models.impressions import ServedPageQuerySet

Row = dict[str, Any]


def export_person(person: Any) -> dict[str, Any]:
    """Returns a list of rows for each table, ready for `json.dumps`. Takes a user, a key or an address."""
    subject = Subject.of(person)
    keys = person_for_access(subject).keys
    opt_out = OptOut.objects.filter(pk=OptOut.digest_of(subject.key)).first() or OptOut()
    export: dict[str, Any] = {
        "person": subject.key,
        "objects_to_profiling": opt_out.objects_to_profiling,
        "erased_at": opt_out.erased_until,
    }
    product_keys: set[str] = set()
    for model, queryset in rows_of(keys).items():
        if isinstance(queryset, ServedPageQuerySet):
            rows = export["impressions"] = _read_impressions(queryset)
        else:
            rows = export[f"{model._meta.model_name}s"] = _read_rows(queryset)
        product_keys |= _product_keys(rows)
    export["products"] = _describe_products(product_keys)
    return json.loads(json.dumps(export, cls=DjangoJSONEncoder))


def _read_rows(queryset: QuerySet) -> list[Row]:
    """Returns the rows as dictionaries, with a label in place of each number that stands for a choice."""
    rows = list(queryset.order_by("pk").values())
    for field in queryset.model._meta.concrete_fields:
        if field.choices:
            labels = dict(field.flatchoices)
            for row in rows:
                value = row[field.attname]
                row[field.attname] = labels.get(value, value)
    return rows


def _read_impressions(pages: ServedPageQuerySet) -> list[Row]:
    """Returns a row for each list, like those of `_read_rows`."""
    labels = dict(Fallback.choices)
    rows = []
    for impression in pages.impressions():
        rows.append(asdict(impression) | {"fallback": labels.get(impression.fallback, impression.fallback)})
    return rows


def _product_keys(rows: list[Row]) -> set[str]:
    keys = set()
    for row in rows:
        keys.update([row.get("product", ""), row.get("variant", ""), *row.get("products", ())])
    return keys - {""}


def _describe_products(keys: set[str]) -> dict[str, Row]:
    """Returns each product's reference and title, since a key means nothing to the customer."""
    products = {}
    for batch in batched(sorted(keys)):
        for stored_product in StoredProduct.objects.filter(key__in=batch).only("reference", "title"):
            products[stored_product.key] = {
                "reference": stored_product.reference,
                "title": stored_product.title,
            }
    for key, variant in variants_by_key(keys).items():
        products[key] = {"reference": reference_of(variant), "title": str(variant)}
    return products
