"""Reads a product file's attributes: plain columns, Shopify's options and WooCommerce's attributes."""

import re
from collections.abc import Sequence

from recommender.importing import clean, plain

Attributes = dict[str, list[str]]

_COLUMNS = {
    "gender": "gender, sex, google shopping / gender, geschlecht",
    "age_group": "age group, google shopping / age group",
    "size": "size, sizes, größe, taille",
    "colour": "colour, colours, color, colors, farbe, couleur",
    "material": "material, fabric",
}
_NAME_BY_HEADER = {plain(header): name for name, headers in _COLUMNS.items() for header in headers.split(",")}
_NAME_COLUMN = re.compile(r"((?:option|attribute)\d+)name")
_SEPARATOR = re.compile(r"\||(?<!\\), ")


class AttributeColumns:
    def __init__(self, header: Sequence[str]) -> None:
        headers = [plain(cell) for cell in header]
        self.names = {at: _NAME_BY_HEADER[cell] for at, cell in enumerate(headers) if cell in _NAME_BY_HEADER}
        # "Option1 Name" says what the cell under "Option1 Value" holds.
        self.name_columns: dict[int, int] = {}
        for name_at, cell in enumerate(headers):
            match = _NAME_COLUMN.fullmatch(cell)
            if match:
                for at, other in enumerate(headers):
                    if other.startswith(f"{match[1]}value"):
                        self.name_columns[at] = name_at

    def read(self, cells: Sequence[str]) -> Attributes:
        """Returns a row's attributes. Shopify names an option only in a product's first row."""
        for at, name_at in self.name_columns.items():
            name = clean(cells[name_at])
            if name:
                self.names[at] = _NAME_BY_HEADER.get(plain(name), "_".join(name.casefold().split()))
        attributes = {}
        for at, name in self.names.items():
            values = split_values(clean(cells[at]))
            if values and name != "title":  # Shopify's option for a product that has none
                attributes[name] = values
        return attributes


def split_values(cell: str) -> list[str]:
    """Splits at bars, and at commas before a space, so that "9,5" stays one size."""
    values = [value.replace("\\,", ",").strip() for value in _SEPARATOR.split(cell)]
    return [value for value in values if value]


def merged(first: Attributes, second: Attributes) -> Attributes:
    """Returns the values of both, without repeats."""
    return {name: list(dict.fromkeys(first.get(name, []) + second.get(name, []))) for name in first | second}
