import sys
from collections.abc import Sequence
from typing import Self

from django.db import models
from django.db.models import Q

from recommender.engine.filters import (
    Between,
    Condition,
    InCategory,
    ProductFilter,
    all_values,
    category_keys,
    value_key,
)
from recommender.models.base import KeyField

_SEARCHED_ROWS = 2000  # of those that SQL could not rule out


class StoredProduct(models.Model):
    """Our copy of a product's description, for training and the admin. Lists never rely on it."""

    MAX_TEXT = 2000

    key = KeyField(primary_key=True)
    parent = KeyField(blank=True)  # empty unless this is a variant
    reference = models.TextField(blank=True)
    title = models.TextField()
    text = models.TextField(blank=True)
    brand = models.TextField(blank=True)
    category_lines = models.TextField(blank=True)  # the main path, with each name between line breaks
    also_in = models.JSONField(default=list)
    attributes = models.JSONField(default=dict)
    filter_lines = models.TextField(blank=True)  # see `index_for_filters`
    price = models.FloatField(null=True)
    # When we first saw it. None if it was there before the app.
    added = models.DateTimeField(null=True, db_index=True)
    added_by_shop = models.DateTimeField(null=True, db_index=True)  # `Item.added`
    listed = models.BooleanField(default=True)  # still in the catalogue

    class Meta:
        db_table = "recommender_listing"

    def __str__(self) -> str:
        return self.title

    @property
    def categories(self) -> list[str]:
        return self.split(self.category_lines)

    def index_for_filters(self) -> None:
        """Writes a line for each category and value, which every database can search in the same way."""
        values = {f"{name}={value_key(value)}" for name, value in all_values(self)}
        self.filter_lines = self.lines(sorted(category_keys(self) | values))

    @classmethod
    def keys_matching(cls, product_filter: ProductFilter, count: int) -> list[str]:
        return [stored_product.key for stored_product in cls.matching(product_filter, count)]

    @classmethod
    def matching(cls, product_filter: ProductFilter, count: int, among: Sequence[str] = ()) -> list[Self]:
        """Returns up to `count` products that pass a filter, without their text. `among` limits the keys."""
        likely = cls.objects.filter(*map(_may_meet, product_filter.conditions), listed=True, parent="")
        if among:
            likely = likely.filter(key__in=among)
        likely = likely.defer("title", "text", "filter_lines")
        for limit in (count, count + _SEARCHED_ROWS):
            stored_products = list(likely[:limit])
            found = [
                stored_product for stored_product in stored_products if product_filter.accepts(stored_product)
            ]
            if len(found) >= count or len(stored_products) < limit:
                break
        return found[:count]

    @classmethod
    def has_attribute(cls, name: str) -> bool:
        return cls.objects.filter(attributes__has_key=name).exists()

    @staticmethod
    def lines(categories: Sequence[str]) -> str:
        return "\n".join(["", *(name.replace("\n", " ") for name in categories), ""])

    @staticmethod
    def split(lines: str) -> list[str]:
        return lines.split("\n")[1:-1]


def _may_meet(condition: Condition) -> Q:
    """Returns SQL that is true of every stored product that meets a condition, and of few others."""
    if isinstance(condition, Between):
        if condition.name != "price":
            return Q(filter_lines__contains=f"\n{condition.name}=")
        largest = sys.float_info.max  # MySQL has no infinity
        return Q(price__range=(max(condition.low, -largest), min(condition.high, largest)))

    prefix = "" if isinstance(condition, InCategory) else f"{condition.name}="
    found = Q(filter_lines="")  # an upgrade leaves it empty until the next training
    for key in condition.keys:
        found |= Q(filter_lines__contains=StoredProduct.lines([prefix + key]))
    return found
