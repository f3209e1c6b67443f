"""Finds the catalogue's products by what a file calls them."""

from functools import cached_property

from django.db.models import Model

from recommender.catalog import get_catalog
from recommender.core.db import batched
from recommender.core.products import by_reference, key_of, parent_key
from recommender.importing.reading.words import bare, clean

Keys = tuple[str, str]
"""A parent's key, and its variant's or ""."""


class References:
    """Remembers each product that it has found, and nothing about those that it has not."""

    def __init__(self) -> None:
        self._known: dict[str, Keys] = {}

    def find(self, texts: set[str]) -> dict[str, Keys]:
        """Exactly if possible, and else whatever the letter case, as long as only one product fits."""
        for spell in (str, clean, bare, self._in_any_case):
            new = {text: spell(text) for text in texts.difference(self._known)}
            for batch in batched(text for text, spelled in new.items() if spelled):
                if spell is not str:
                    batch = [text for text in batch if new[text] != text]
                found = by_reference({new[text] for text in batch})
                self._known |= {text: _keys(found[new[text]]) for text in batch if new[text] in found}
        return self._known

    def _in_any_case(self, text: str) -> str:
        return self._folded.get(_fold(bare(text)), "")

    @cached_property
    def _folded(self) -> dict[str, str]:
        catalog, folded = get_catalog(), dict[str, str]()
        references = catalog.queryset.prefetch_related(None).values_list(catalog.reference_field, flat=True)
        for reference in references:
            if isinstance(reference, str):
                is_alone = folded.get(_fold(reference), reference) == reference
                folded[_fold(reference)] = reference if is_alone else ""
        return folded


def _fold(text: str) -> str:
    return " ".join(clean(text).casefold().split())


def _keys(product: Model) -> Keys:
    parent, own = parent_key(product), key_of(product)
    return parent, "" if own == parent else own
