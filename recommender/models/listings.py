from collections.abc import Sequence

from django.db import models

from recommender.models.base import KeyField


class Listing(models.Model):
    """Our copy of a product's description, for training and the admin. Lists never rely on it."""

    MAX_TEXT = 2000

    key = KeyField(primary_key=True)
    parent = KeyField(blank=True)  # empty unless this is a variant
    reference = models.TextField(blank=True)
    title = models.TextField()
    text = models.TextField(blank=True)
    brand = models.TextField(blank=True)
    category_lines = models.TextField(blank=True)  # each name between line breaks, so that SQL can find it
    price = models.FloatField(null=True)
    added = models.DateTimeField(null=True)  # None if it was there before the app
    listed = models.BooleanField(default=True)  # still in the catalogue

    def __str__(self) -> str:
        return self.title

    @property
    def categories(self) -> list[str]:
        return self.split(self.category_lines)

    @classmethod
    def keys_in(cls, brand: str, category: str, count: int) -> list[str]:
        """Some products of a brand, a category or both."""
        found = cls.objects.filter(listed=True, parent="")
        if brand:
            found = found.filter(brand__iexact=brand)
        if category:
            found = found.filter(category_lines__icontains=cls.lines([category]))
        return list(found.values_list("key", flat=True)[:count])

    @staticmethod
    def lines(categories: Sequence[str]) -> str:
        return "\n".join(["", *(name.replace("\n", " ") for name in categories), ""])

    @staticmethod
    def split(lines: str) -> list[str]:
        return lines.split("\n")[1:-1]
