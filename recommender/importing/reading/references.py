"""Finds the catalogue's products by what a file calls them."""

from collections.abc import Iterator
from functools import cached_property

from django.db.models import Model

from recommender.catalog import get_catalog
from recommender.core.db import batched
from recommender.core.products import (
    by_reference,
    is_separate_variant,
    key_of,
    parent_key,
    variants_by_reference,
)
from recommender.importing.reading.words import bare, clean

Keys = tuple[str, str]
"""A parent's key, and its variant's or ""."""


class References:
    """Remembers each product that it has found, and nothing about those that it has not."""

    def __init__(self) -> None:
        self._known: dict[str, Keys] = {}
        self._names_variants: bool | None = None  # decided by the file's first references

    def find(self, texts: set[str]) -> dict[str, Keys]:
        """Exactly if possible, and else whatever the letter case, as long as only one product fits."""
        if self._names_variants is None and texts:
            self._names_variants = _are_mostly_variants(texts)
        for spell in (str, clean, bare, self._in_any_case):
            new = {text: spell(text) for text in texts.difference(self._known)}
            for batch in batched(text for text, spelled in new.items() if spelled):
                if spell is not str:
                    batch = [text for text in batch if new[text] != text]
                found = by_reference(
                    {new[text] for text in batch}, prefer_variants=bool(self._names_variants)
                )
                self._known |= {text: _keys(found[new[text]]) for text in batch if new[text] in found}
        return self._known

    def _in_any_case(self, text: str) -> str:
        return self._folded.get(_fold(bare(text)), "")

    @cached_property
    def _folded(self) -> dict[str, str]:
        folded: dict[str, str] = {}
        for reference in _all_references():
            if isinstance(reference, str):
                is_alone = folded.get(_fold(reference), reference) == reference
                folded[_fold(reference)] = reference if is_alone else ""
        return folded


def _are_mostly_variants(texts: set[str]) -> bool:
    """Settles what a reference means if both a product and a variant have it. Order files name variants."""
    variants = variants_by_reference(texts)
    if not variants:
        return False
    catalog = get_catalog()
    only_products = [one for text, one in by_reference(texts).items() if text not in variants]
    only_variants = [one for one in by_reference(variants).values() if is_separate_variant(one, catalog)]
    return len(only_variants) >= len(only_products)


def _all_references() -> Iterator[object]:
    catalog = get_catalog()
    yield from catalog.queryset.prefetch_related(None).values_list(catalog.reference_field, flat=True)
    if catalog.variants is not None and catalog.variant_reference_field:
        variants = catalog.variants.prefetch_related(None)
        yield from variants.values_list(catalog.variant_reference_field, flat=True)


def _fold(text: str) -> str:
    return " ".join(clean(text).casefold().split())


def _keys(product: Model) -> Keys:
    parent, own = parent_key(product), key_of(product)
    return parent, "" if own == parent else own
