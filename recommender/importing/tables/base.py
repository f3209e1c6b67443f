"""What a file of any format looks like once it is open."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

MAX_COLUMNS = 5000
MAX_LINE = 2**20  # characters, and so the limit for a cell too

_TITLE_ROWS = 50


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. It can be read any number of times, and holds no rows."""

    header: list[str]
    read: Callable[[], Iterator[Row]]  # the rows below the header, as they are
    lines: int  # about how many there are
    form: str  # such as "CSV (;), utf-8"
    decimal: str = "."  # the mark in 1.234, unless the file shows otherwise; "" if it could be either
    digest: str = ""  # of the file's content
    padding: int = 0  # how many empty cells a sound row may have after the last column

    def __iter__(self) -> Iterator[Row]:
        """Yields the rows, without empty ones and repeats of the header.

        A row has as many cells as the header, unless it has too many and so is malformed. That holds even if
        the surplus is empty: an unquoted 1,120.95 pushes an empty last cell out of the table.
        """
        header, width = self.header, len(self.header)
        for row in self.read():
            cells = row[1]
            if len(cells) != width and len(cells) <= width + self.padding:
                cells[:] = trimmed(cells)
                cells += [""] * (width - len(cells))
            if cells != header and (cells[0].strip() or "".join(cells).strip()):
                yield row

    def values(self, columns: Collection[int]) -> Iterator[tuple[int, str]]:
        """The lines and cells of some columns."""
        width = len(self.header)
        return ((line, cells[column]) for line, cells in self if len(cells) == width for column in columns)


class Header(NamedTuple):
    known: int  # how many of its names are known
    line: int
    names: list[str]
    padding: int = 0  # the empty cells after its last name


def find_header(rows: Iterable[Row], known: Collection[str]) -> Header:
    """Returns the first of the rows with the most known names. Titles and notes may stand above it."""
    candidates = []
    for line, cells in islice(rows, _TITLE_ROWS):
        names = trimmed([name.replace("\0", "") for name in cells])
        known_names = {plain(name) for name in names}.intersection(known)
        candidates.append(Header(len(known_names), line, names, len(cells) - len(names)))
    return max(candidates, key=header_score, default=Header(0, 0, []))


def header_score(header: Header) -> tuple[int, int]:
    """One known name may be chance, so then the widest row is the best guess."""
    return (header.known, 0) if header.known > 1 else (0, len(header.names))


def plain(name: str) -> str:
    """A name without case, accents, spaces or punctuation: "Order_ID " is "orderid"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name[:200].replace("#", "no")).casefold())


def trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
