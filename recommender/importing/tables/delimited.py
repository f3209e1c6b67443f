"""CSV, TSV and their like."""

import csv
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables.base import MAX_LINE, Header, Row, Table, find_header, header_score, trimmed
from recommender.importing.tables.text import Text

_FORMS = {",": "CSV", ";": "CSV (;)", "\t": "TSV", "|": "CSV (|)"}
_SAMPLE_ROWS = 100


def open_delimited(text: Text, known: Collection[str]) -> Table:
    lines = text.count_lines()
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    headers = {separator: _header(text, separator, known) for separator in _FORMS}
    separator = max(headers, key=lambda separator: header_score(headers[separator]))
    header = headers[separator]
    read = partial(_rows, text, separator, header.line)
    return Table(
        header.names,
        read,
        lines,
        f"{_FORMS[separator]}, {text.encoding}",
        decimal="." if separator == "," else "",
        padding=max(header.padding, _common_padding(read(), len(header.names))),
    )


def _common_padding(rows: Iterator[Row], width: int) -> int:
    """Returns how many cells too many all of the first rows have. Some programs end each with a separator."""
    widths = [len(cells) for _line, cells in islice(rows, _SAMPLE_ROWS) if len(trimmed(cells)) > 1]
    if len(widths) < 2:
        return 0
    return min(widths) - width


def _header(text: Text, separator: str, known: Collection[str]) -> Header:
    with text.open() as file:
        return find_header(enumerate(map(partial(_split, separator), file), 1), known)


def _rows(text: Text, separator: str, above: int) -> Iterator[Row]:
    """Strictly, since a quote that is left open would else swallow the rows after it unseen."""
    with text.open() as file:
        latest = ""
        lines = ((latest := line) for line in islice(file, above, None))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        start = above + 1
        while True:
            try:
                for cells in reader:
                    yield start, cells
                    start = above + reader.line_num + 1
                return
            except csv.Error as error:
                is_open = above + reader.line_num > start or "end of data" in str(error)
            if is_open:
                message = _("Line %d has a quote that is not closed, or a cell of over a million characters.")
                raise FileError(message % start)
            yield start, _split(separator, latest)
            start += 1


def _split(separator: str, line: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
