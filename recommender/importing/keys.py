"""Reads a list of customers or products, as people save it."""

from collections.abc import Sequence
from pathlib import Path

from recommender.importing.errors import FileError
from recommender.importing.reading.headers import KNOWN, ROLES
from recommender.importing.tables import open_table, plain

CUSTOMERS = [*ROLES["customer_id"], "customers", "key", "id"]
PRODUCTS = [*ROLES["product_id"], "products", "skus", "id"]

_TITLE_ROWS = 10


def read_keys(path: Path, names: Sequence[str], encoding: str = "") -> list[str]:
    """Each key once, from the column with the first of these names, or from a lone one with no header."""
    if not path.stat().st_size:
        return []
    with open_table(path, KNOWN, encoding=encoding) as table:
        rows = [table.header, *(cells for _, cells in table)]
    start, column, width = _layout(rows, names)
    if wide := next((cells for cells in rows[start:] if len(cells) > width), None):
        raise FileError(
            f"Cannot tell which of {wide[:5]} is the key. Give one key a line, in quotes if it holds a"
            " comma, or head its column customer_id or sku."
        )
    return list(dict.fromkeys(filter(None, (cells[column].strip() for cells in rows[start:]))))


def _layout(rows: list[list[str]], names: Sequence[str]) -> tuple[int, int, int]:
    """The first row of keys, their column, and the number of columns."""
    # Below a title, only a name that could hardly be a key counts as the header.
    sure = [name for name in names if name.endswith(("id", "sku"))]
    for number, cells in enumerate(rows[:_TITLE_ROWS]):
        header = [plain(cell) for cell in cells]
        for name in sure if number else names:
            if name in header:
                return number + 1, header.index(name), len(header)
    return 0, 0, 1
