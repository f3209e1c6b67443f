"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_csv(file: Any, rows: Iterable[Iterable[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    csv.writer(file).writerows([as_text(cell) for cell in row] for row in rows)


def as_text(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
