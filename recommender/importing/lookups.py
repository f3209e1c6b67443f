"""Queries for thousands of keys at a time."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from recommender.core.db import batched, our_connection, plain_rows


def id_list(numbers: Iterable[int]) -> RawSQL:
    """For `__in`, at any length and at a fraction of the ORM's cost for each number."""
    if our_connection().vendor == "sqlite":  # its driver would keep a hundred long statements in memory
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(numbers))])
    return RawSQL(", ".join(f"{number:d}" for number in numbers) or "NULL", [])


def with_products(rows: QuerySet, name: str, pairs: Collection[tuple[Any, str]]) -> QuerySet:
    """The rows whose field `name` and product are one of these pairs. No others become objects."""
    keys = rows.order_by().values_list("pk", name, "product")
    batches = (keys.filter(**{f"{name}__in": batch}) for batch in batched({key for key, _ in pairs}))
    ids = [row[0] for batch in batches for row in plain_rows(batch) if row[1:] in pairs]
    return rows.filter(pk__in=id_list(ids)) if ids else rows.none()
