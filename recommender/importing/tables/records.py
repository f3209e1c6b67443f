"""JSON Lines, and a JSON array of the same objects."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables.base import MAX_COLUMNS, Row, Table, plain
from recommender.importing.tables.text import Text

_MAX_ARRAY_BYTES = 20 * 2**20  # an array cannot be read a piece at a time
_LAST_COMMA = re.compile(r",(\s?}|)\s*$")

_Records = Iterator[tuple[int, dict[str, str] | str]]

_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False).decode


def open_lines(text: Text) -> Table:
    return _table(partial(_lines, text), text.count_lines(), f"JSON Lines, {text.encoding}")


def open_array(text: Text) -> Table:
    if text.path.stat().st_size > _MAX_ARRAY_BYTES:
        raise FileError(_("A JSON array may have up to 20 MB. Save it as JSON Lines, one object a line."))
    try:
        with text.open() as file:
            values = _decode(file.read())
        records = [(number, _flat(value)) for number, value in enumerate(values, 1)]
    except (ValueError, AttributeError, RecursionError) as error:
        raise FileError(_("This is not a JSON array of objects: %s") % error) from None
    return _table(records.__iter__, len(records), f"JSON, {text.encoding}")


def _table(records: Callable[[], _Records], lines: int, form: str) -> Table:
    """Any object may bring a new key, so the header takes a pass of its own."""
    header: dict[str, str] = {}
    names: dict[str, str] = {}
    for line, record in records():
        if isinstance(record, dict) and not record.keys() <= names.keys():
            names |= {key: header.setdefault(plain(key), key) for key in record}
            if len(names) > MAX_COLUMNS:
                message = _("By line %(line)d there are more than %(limit)d different keys.")
                raise FileError(message % {"line": line, "limit": MAX_COLUMNS})
    places = {name: place for place, name in enumerate(header.values())}

    def rows() -> Iterator[Row]:
        for line, record in records():
            cells = [""] * len(places)
            if isinstance(record, str):
                cells.append(record)
            else:
                for key, value in record.items():
                    cells[places[names[key]]] = value
            yield line, cells

    return Table(list(places), rows, lines, form)


def _lines(text: Text) -> _Records:
    """A line that is no object comes as text."""
    with text.open() as file:
        for number, line in enumerate(file, 1):
            try:
                yield number, _flat(_decode(_LAST_COMMA.sub(r"\1", line)))
            except (ValueError, AttributeError, RecursionError):
                yield number, line.strip()


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """{"customer": {"id": 1}} has the column "customer.id"."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{key}.")
        else:
            cell = value if isinstance(value, str) else "" if value is None else json.dumps(value)
            cells[_whole(prefix + key).replace("\0", "")] = _whole(cell)
    return cells


def _whole(text: str) -> str:
    """JSON can spell half an emoji, which no database takes."""
    return text if text.isascii() else text.encode(errors="replace").decode()
