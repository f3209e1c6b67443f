"""Reads a caller's `category` and `where` options, and makes a `ProductFilter` of them."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from django.core.exceptions import TooManyFieldsSent
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.functional import Promise

from recommender.catalog import as_list, attribute_value, get_catalog
from recommender.core.attributes import is_known_attribute, is_public_attribute
from recommender.engine.filters import (
    Between,
    Condition,
    InCategory,
    OneOf,
    ProductFilter,
    Value,
    as_number,
    value_key,
)
from recommender.models import StoredProduct
from recommender.serving.errors import InvalidRequestError

MAX_CONDITIONS = 20
MAX_VALUES = 100  # of one condition, and of categories

Where = dict[str, list[Value]]  # by "name" or "name__lookup"

_LOOKUPS = ("in", "gte", "lte")


def product_filter_of(category: Any, where: Any) -> ProductFilter:
    conditions: list[Condition] = []
    paths = parse_categories(category)
    if paths:
        conditions.append(InCategory.of(*paths))

    # Both ends of a range go into one condition, so that one and the same value has to meet them.
    ranges: dict[str, dict[str, float]] = defaultdict(dict)
    for key, values in parse_where(where).items():
        name, lookup = split_lookup(key)
        if lookup == "in":
            conditions.append(OneOf(name, frozenset(map(value_key, values))))
        else:
            ranges[name][lookup] = float(values[0])
    for name, ends in ranges.items():
        conditions.append(Between(name, ends.get("gte", -math.inf), ends.get("lte", math.inf)))
    return ProductFilter(tuple(conditions))


def parse_categories(category: Any) -> list[str]:
    """Returns the names or paths of one category or several. Each may be one of the shop's own objects."""
    paths = []
    for one in as_list(category):
        if one:
            paths.append(str(one) if isinstance(one, str | Promise) else get_catalog().category_path(one))
    if len(paths) > MAX_VALUES:
        raise InvalidRequestError(f"Name no more than {MAX_VALUES} categories.")
    return paths


def require_known_categories(paths: list[str]) -> None:
    """Raises if no product is in any of the categories, as far as our copy of the catalogue can tell."""
    if (
        paths
        and StoredProduct.objects.exists()
        and not StoredProduct.matching(product_filter_of(paths, None), 1)
    ):
        raise InvalidRequestError(f"No product is known in the category {', '.join(paths)}.")


def parse_where(where: Any, *, public_only: bool = False) -> Where:
    """Checks a mapping, a JSON object or a query string, and returns its conditions as JSON values.

    With `public_only`, a private attribute gets the same error as one that does not exist.
    """
    given = _as_mapping(where)
    if len(given) > MAX_CONDITIONS:
        raise InvalidRequestError(f"`where` takes no more than {MAX_CONDITIONS} conditions.")
    checked = {}
    for key, value in given.items():
        name, lookup = split_lookup(str(key))
        _check_name(name, public_only)
        if lookup == "in":
            if isinstance(value, str):
                value = _split_commas(str(key), [value])
            checked[key] = _values(key, value)
        else:
            checked[key] = [_number(key, value)]
    return checked


def where_of_parts(parts: Sequence[str]) -> Any:
    """Returns what `parse_where` takes, given one JSON object or any number of `name=value`.

    Nothing in a part is URL-encoded, so a value may be "H&M" or "3+".
    """
    if len(parts) == 1 and parts[0].lstrip().startswith("{"):
        return parts[0]
    conditions: MultiValueDict[str, str] = MultiValueDict()
    for part in filter(None, parts):
        name, equals, value = part.partition("=")
        if not equals:
            raise InvalidRequestError('Each `where` must look like "size=9" or like "price__lte=50".')
        conditions.appendlist(name, value)
    return conditions


def split_lookup(key: str) -> tuple[str, str]:
    """Returns the attribute's name and the lookup. A bare name means the same as `__in`."""
    name, _, lookup = key.rpartition("__")
    if name and lookup in _LOOKUPS:
        return name, lookup
    return key, "in"


def _as_mapping(where: Any) -> Mapping[str, Any]:
    if where is None or where == "":  # a template's missing variable
        return {}
    if isinstance(where, str):
        where = _from_text(where)
    if isinstance(where, MultiValueDict):
        return {key: _split_commas(key, values) for key, values in where.lists()}
    if not isinstance(where, Mapping):
        raise InvalidRequestError('`where` must look like {"size": "9"} or like "size=9&price__lte=50".')
    return where


def _from_text(text: str) -> Any:
    """Returns what a JSON object or a query string holds, or None if the text is neither."""
    with suppress(ValueError, RecursionError, TooManyFieldsSent):
        if text.lstrip().startswith("{"):
            return json.loads(text)
        if "=" in text:
            return QueryDict(text)
    return None


def _split_commas(key: str, values: list[str]) -> list[str]:
    return ",".join(values).split(",") if key.endswith("__in") else values


def _check_name(name: str, public_only: bool) -> None:
    if is_public_attribute(name) or (not public_only and is_known_attribute(name)):
        return
    if "__" in name:
        raise InvalidRequestError(f"{name[:50]!r} has an unknown lookup. There are __in, __gte and __lte.")
    if public_only:
        raise InvalidRequestError(f"There is no public attribute {name[:50]!r}.")
    raise InvalidRequestError(f"No product has the attribute {name[:50]!r}.")


def _values(key: str, given: Any) -> list[Value]:
    members = [None] if given is None else as_list(given)
    if len(members) > MAX_VALUES:
        raise InvalidRequestError(f"{key!r} takes no more than {MAX_VALUES} values.")
    values = []
    for member in members:
        value = attribute_value(member)
        if value is None or isinstance(given, Mapping) or isinstance(member, Mapping | list):
            raise InvalidRequestError(f"{key!r} needs text, a number, or a list of those.")
        if isinstance(value, str):
            value = value.encode(errors="replace").decode()  # no database takes half a surrogate pair
        values.append(value)
    return values


def _number(key: str, given: Any) -> Value:
    numbers = [as_number(attribute_value(member)) for member in as_list(given)]
    if len(numbers) != 1 or numbers[0] is None:
        raise InvalidRequestError(f"{key!r} needs one number.")
    return numbers[0]
