"""Works out which of a file's columns plays which role."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, pairwise
from operator import itemgetter
from typing import Any, Self

from django.utils.translation import gettext as _

from recommender.catalog import get_catalog
from recommender.importing.errors import FileError, printable
from recommender.importing.reading import headers
from recommender.importing.reading.references import References
from recommender.importing.reading.words import event_of
from recommender.importing.tables import Table, plain

_SAMPLE = 500
_ASIDE = re.compile(r"[(\[（][^()\[\]]*[)\]）]\s*$")  # as in "Price (EUR)"


@dataclass(frozen=True)
class Columns:
    header: list[str]
    places: dict[str, int]  # by role

    @classmethod
    def of(cls, table: Table, given: Mapping[str, str], references: References) -> Self:
        chosen = dict(_given(table.header, *pair) for pair in given.items())
        places = _Guess(table, references, set(chosen.values())).places() | chosen
        return cls(table.header, {role: place for role, place in places.items() if place is not None})

    def __contains__(self, role: str) -> bool:
        return role in self.places

    def has_any(self, *roles: str) -> bool:
        return any(role in self.places for role in roles)

    def at(self, *roles: str) -> list[int]:
        """The places of those roles that the file has."""
        return [self.places[role] for role in roles if role in self.places]

    def name(self, role: str) -> str:
        return self.header[self.places[role]] if role in self.places else ""

    def getter(self, *roles: str) -> Callable[[list[str]], Any]:
        """Picks these roles from a row that ends in an extra empty cell, which stands for the absent ones."""
        return itemgetter(*(self.places.get(role, -1) for role in roles))

    def missing(self, what: str, option: str = "columns") -> FileError:
        message = _("No column names %(what)s. The columns are: %(columns)s.")
        return FileError(message % {"what": what, "columns": _listed(self.header)}, option)


def _given(header: list[str], role: str, name: str) -> tuple[str, int | None]:
    """The role may be given by any of its names, and on either side of the equals sign."""
    for one, other in ((role, name), (name, role)):
        if meant := _role_named(one):
            if not other:
                return meant, None
            for names, wanted in ((header, other), ([plain(cell) for cell in header], plain(other))):
                if wanted in names:
                    return meant, names.index(wanted)
    if not (_role_named(role) or _role_named(name)):
        message = _("“%(role)s” is not one of %(roles)s.")
        raise FileError(message % {"role": role, "roles": ", ".join(headers.ROLES)}, "columns")
    message = _("There is no column “%(name)s”. The columns are: %(columns)s.")
    raise FileError(
        message % {"name": name if _role_named(role) else role, "columns": _listed(header)}, "columns"
    )


def _role_named(name: str) -> str:
    exact = (role for role in headers.ROLES if plain(role) == plain(name))
    return next(exact, "") or next(
        (role for role, names in headers.ROLES.items() if plain(name) in names), ""
    )


def _listed(header: list[str]) -> str:
    return ", ".join(map(printable, header[:40])) + ", …" * (len(header) > 40)


class _Guess:
    def __init__(self, table: Table, references: References, taken: set[int | None]) -> None:
        self.references = references
        self.sample = [cells for _, cells in islice(table, _SAMPLE)]
        self.names: dict[str, int] = {}
        for spell in (plain, lambda name: plain(_ASIDE.sub("", name))):
            for place, name in enumerate(table.header):
                if place not in taken and not (spell is not plain and plain(name) in headers.KNOWN):
                    self.names.setdefault(spell(name), place)

    def places(self) -> dict[str, int | None]:
        found = {role: self.first(names) for role, names in headers.ROLES.items()}
        found["product_id"] = self.product()
        if "lineitemsku" in self.names and "name" in self.names:  # Shopify calls an order's number its name
            found["order_id"] = self.names["name"]
        if found["order_id"] is None and "itemquantity" in self.names:  # an order with its lines inside it
            found["order_id"] = self.first(["number", "id"])
        if found["email"] is not None and self.is_among(found["customer_id"], headers.VAGUE_CUSTOMERS):
            found["customer_id"] = None
        if self.is_among(found["event"], headers.VAGUE_EVENTS):
            telling = (name for name in headers.VAGUE_EVENTS if self.count(self.names.get(name), event_of))
            found["event"] = self.first(telling)
        if found["time_of_day"] == found["timestamp"]:
            found["time_of_day"] = None
        if found["quantity"] is not None and self.is_among(found["rating"], headers.VAGUE_RATINGS):
            found["rating"] = None
        if found["rating"] is None:
            found["review"] = None
        if found["price"] is found["line_total"] is None and self.totals_are_of_lines(found["order_id"]):
            found["line_total"], found["order_total"] = self.first(headers.VAGUE_TOTALS), None
        return found

    def totals_are_of_lines(self, order: int | None) -> bool:
        """An order's total would be the same, or left out, on its later rows."""
        total = self.first(headers.VAGUE_TOTALS)
        if total is None or order is None:
            return total is not None
        pairs = [(above, row) for above, row in pairwise(self.sample) if row[order] in (above[order], "")]
        return 2 * sum(row[total] in (above[total], "") for above, row in pairs) <= len(pairs)

    def product(self) -> int | None:
        """Of a SKU and an id, the one that the catalogue knows."""
        options = [self.first(headers.SKUS), self.first(headers.PRODUCT_IDS)]
        if get_catalog().reference_field in ("pk", "id"):
            options.reverse()
        if None in options:
            return options[options[0] is None]
        known = self.references.find({cells[place or 0] for cells in self.sample for place in options})
        return max(options, key=lambda place: self.count(place, known.get))

    def first(self, names: Iterable[str]) -> int | None:
        return next((self.names[name] for name in names if name in self.names), None)

    def is_among(self, place: int | None, names: list[str]) -> bool:
        return place is not None and place == self.first(names)

    def count(self, place: int | None, read: Callable[[str], object]) -> int:
        return 0 if place is None else sum(read(cells[place]) is not None for cells in self.sample)
