"""Numbers and money, however a country writes them."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from functools import cached_property, lru_cache

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError, printable
from recommender.importing.tables import Table

_UNIT = r"[A-Z]{0,2}[$¢-¥₠-₿]|[A-Z]{3}|(?i:zł|kč|kr\.?|ft|fr\.|rs\.?|euro|円|元|x|×|pcs?\.?|stk\.?|stars?|★)"
_NUMBER = re.compile(
    rf"(?P<open>[-+(]?) ?(?P<before>{_UNIT})? ?(?P<minus>[-(]?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d\.?)(?P<exponent>[eE][-+]?\d\d?)?(?:[.,]-)?"
    rf" ?(?P<after>{_UNIT})?(?P<close>[-)]?)",
    re.ASCII,
)
_WRITTEN_WITH = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}


class Numbers:
    """Reads the numbers in some columns of a table. Only the other cells can tell what 1,234 is."""

    def __init__(self, table: Table, columns: Collection[int], decimal: str = "") -> None:
        self._table, self._columns, self._decimal = table, columns, decimal
        self._marks_used: set[str] = set()

    @property
    def mark(self) -> str:
        """The decimal mark that was given, or that all numbers so far have had; else empty."""
        if len(self._marks_used) == 1:
            return self._decimal or min(self._marks_used)
        return self._decimal

    def read(self, text: str) -> Decimal | None:
        """None if it is no number. Raises `FileError` if nothing settles its decimal mark."""
        found = _parts(text)
        if not found or not (marks := _possible_marks(found)):
            return None
        digits = _digits(found)
        mark = marks[0]
        if not digits.isdigit():
            if len(marks) > 1:
                mark = self._settle(text)
            self._marks_used.add(mark)
        digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
        number = Decimal(digits + (found["exponent"] or ""))
        return -number if found["open"] in ("-", "(") or found["minus"] or found["close"] else number

    def line_of(self, text: str) -> int:
        """Returns the first line on which a cell stands."""
        return next((line for line, cell in self._table.values(self._columns) if cell == text), 0)

    def _settle(self, text: str) -> str:
        if mark := self._decimal or self._shown_mark:
            return mark
        if self._table.decimal and self._table.decimal in text:
            return self._table.decimal
        message = _("“%(value)s” on line %(line)d could have a decimal mark or a thousands separator.")
        raise FileError(message % {"value": printable(text), "line": self.line_of(text)}, "decimal")

    @cached_property
    def _shown_mark(self) -> str:
        """The decimal mark of all the cells that leave no doubt, if they agree."""
        marks_of = lru_cache(10_000)(lambda cell: _possible_marks(found) if (found := _parts(cell)) else "")
        shown = {marks_of(cell) for _, cell in self._table.values(self._columns)} & {".", ","}
        return shown.pop() if len(shown) == 1 else ""


def looks_like_money(text: str) -> bool:
    """Whether a number has a currency beside it, or exactly two decimal places."""
    return bool(unit_of(text) or re.search(r"\d[.,]\d\d\s*$", text))


def unit_of(text: str) -> str:
    """Returns the sign or code that stands beside a number, if any."""
    found = _parts(text)
    if not found:
        return ""
    unit = found["before"] or found["after"] or ""
    return "" if unit.lower().startswith(("pc", "stk")) else unit


def _parts(text: str) -> re.Match[str] | None:
    text = unicodedata.normalize("NFKC", text).strip().removeprefix("'").replace("−", "-").replace("–", "-")
    return _NUMBER.fullmatch(text) if len(text) < 60 else None


def _digits(found: re.Match[str]) -> str:
    return re.sub("[ '’]", "", found["digits"])


def _possible_marks(found: re.Match[str]) -> str:
    marks = "".join(mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(_digits(found)))
    if len(marks) > 1 and found["exponent"]:  # such a number has no thousands
        return "".join(mark for mark in marks if mark in found["digits"]) or marks
    return marks
