"""All that we hold on a person."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, QuerySet

from recommender.core.db import batched
from recommender.models import Listing, OptOut
from recommender.privacy.holdings import Person, rows_of, with_visitors

Row = dict[str, Any]


def export_person(person: Any) -> dict[str, Any]:
    """Takes a user or a key. The result is ready for `json.dumps`, with a list of rows for each table."""
    keys = with_visitors([Person.of(person).key])  # not their address, which may be unverified
    opt_out = OptOut.objects.filter(pk=OptOut.digest_of(keys[0])).first() or OptOut()
    tables = {_name(model): _read(rows) for model, rows in rows_of(keys).items()}
    held = {
        "person": keys[0],
        "objects_to_profiling": opt_out.objects_to_profiling,
        "erased_at": opt_out.erased_until,
        **tables,
        "products": _products([row for rows in tables.values() for row in rows]),
    }
    return json.loads(json.dumps(held, cls=DjangoJSONEncoder))


def _name(model: type[Model]) -> str:
    return f"{model._meta.model_name}s"


def _read(rows: QuerySet) -> list[Row]:
    """With words in place of the numbers that stand for a choice."""
    fields = rows.model._meta.concrete_fields
    labels = {field.attname: dict(field.flatchoices) for field in fields if field.choices}
    return [
        row | {name: words.get(row[name], row[name]) for name, words in labels.items()}
        for row in rows.order_by("pk").values()
    ]


def _products(rows: list[Row]) -> dict[str, Row]:
    """What the product keys in those rows stand for."""
    keys = {key for row in rows for key in (row.get("product"), row.get("variant"), *row.get("products", ()))}
    return {
        listing.key: {"reference": listing.reference, "title": listing.title}
        for batch in batched(sorted(filter(None, keys)))
        for listing in Listing.objects.filter(key__in=batch).only("reference", "title")
    }
