"""A file's columns by their roles, and the options that name them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Self

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError, printable
from recommender.importing.reading import headers
from recommender.importing.reading.finder import ColumnFinder
from recommender.importing.reading.formats import Format
from recommender.importing.reading.references import References
from recommender.importing.reading.words import is_nobody
from recommender.importing.tables import Table, plain

PAID_SHARE_HEADER = "skipped_paid_share"


@dataclass
class Columns:
    header: list[str]
    places: dict[str, int]  # by role
    question: str = ""  # about a column that could play several roles
    has_order_zero: bool = False  # whether orders are numbered from 0, which else is a placeholder

    @classmethod
    def of(cls, table: Table, form: Format, given: Mapping[str, str], references: References) -> Self:
        """Takes the roles that the owner has given, then the format's, and then those of the usual names."""
        chosen = dict(_given(table.header, role, name) for role, name in given.items())
        finder = ColumnFinder(table, form, chosen, references)
        places = {role: place for role, place in finder.places().items() if place is not None}
        if PAID_SHARE_HEADER in table.header:
            places["paid_share"] = table.header.index(PAID_SHARE_HEADER)
        return cls(table.header, places, finder.question, finder.has_order_zero(places))

    def add(self, role: str, name: str) -> None:
        """Adds a last column, which the file itself does not have."""
        self.places[role] = len(self.header)
        self.header = [*self.header, name]

    def __contains__(self, role: str) -> bool:
        return role in self.places

    def has_any(self, *roles: str) -> bool:
        return any(role in self.places for role in roles)

    def at(self, *roles: str) -> list[int]:
        """Returns the places of those roles that the file has."""
        return [self.places[role] for role in roles if role in self.places]

    def name(self, role: str) -> str:
        return self.header[self.places[role]] if role in self.places else ""

    def is_no_order(self, cell: str) -> bool:
        return is_nobody(cell) and not (self.has_order_zero and cell.strip() == "0")

    def getter(self, *roles: str) -> Callable[[list[str]], Any]:
        """Picks these roles from a row that ends in an extra empty cell, which stands for the absent ones."""
        return itemgetter(*(self.places.get(role, -1) for role in roles))

    def missing(self, what: str, option: str = "columns") -> FileError:
        message = _("No column names %(what)s. The columns are: %(columns)s.")
        return FileError(message % {"what": what, "columns": _listed(self.header)}, option)


def _given(header: list[str], role: str, name: str) -> tuple[str, int | None]:
    """Returns the role and place that an option names."""
    meant = _role_named(role)
    if not meant:
        message = _("“%(role)s” is not one of %(roles)s.")
        raise FileError(message % {"role": role, "roles": ", ".join(headers.ROLES)}, "columns")
    if not name:
        return meant, None
    if name in header:
        return meant, header.index(name)
    for place, cell in enumerate(header):
        if plain(cell) == plain(name):
            return meant, place
    message = _("There is no column “%(name)s”. The columns are: %(columns)s.")
    raise FileError(message % {"name": name, "columns": _listed(header)}, "columns")


def _role_named(name: str) -> str:
    for role in headers.ROLES:
        if plain(role) == plain(name):
            return role
    for role, names in headers.ROLES.items():
        if plain(name) in names:
            return role
    return ""


def _listed(header: list[str]) -> str:
    return ", ".join(map(printable, header[:40])) + ", …" * (len(header) > 40)
