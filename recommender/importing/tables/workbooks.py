"""Excel's xlsx."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables.base import Row, Table, find_header, header_score

_MAX_ROWS = 2**20  # Excel's own limit
_ZEROS = re.compile("00+")
_NUMERIC = re.compile(r"-?\d[\d.,]*")
_LOCALE_TAG = re.compile(r"\[\$([^\]-]*)[^\]]*\]")  # [$€-407] is a euro sign, and [$-407] only a locale
_CURRENCY = re.compile(r"[A-Z]{0,2}[$£¥₠-₿]|\b[A-Z]{3}\b|zł|Kč|\b(?:kr|Ft)\b")


@contextmanager
def open_workbook(path: Path, known: Collection[str], name: str = "") -> Iterator[Table]:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # about styles, mostly
        with _refusing_damage():
            sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
        sheet = _named(sheets, name) if name else _likeliest(sheets, known)
        header = find_header(_rows(sheet), known)
        yield Table(
            header.names,
            partial(_rows, sheet, header.line, len(header.names)),
            sheet.max_row or 0,
            f"xlsx, {sheet.title}",
        )


def _named(sheets: list[Any], name: str) -> Any:
    for sheet in sheets:
        if sheet.title.casefold() == name.casefold():
            return sheet
    message = _("There is no sheet “%(name)s”, only %(sheets)s.")
    raise FileError(message % {"name": name, "sheets": _titles(sheets)}, "sheet")


def _likeliest(sheets: list[Any], known: Collection[str]) -> Any:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    scores = [header_score(find_header(_rows(sheet), known)) for sheet in visible]
    best = [sheet for sheet, one in zip(visible, scores, strict=True) if one == max(scores)]
    if not best or not any(max(scores)):
        raise FileError(_("The file is empty."))
    if len(best) > 1:
        raise FileError(_("Several sheets could be meant: %s.") % _titles(best), "sheet")
    return best[0]


def _titles(sheets: list[Any]) -> str:
    return ", ".join(f"“{sheet.title}”" for sheet in sheets)


def _rows(sheet: Any, above: int = 0, width: int | None = None) -> Iterator[Row]:
    sheet = copy(sheet)
    sheet.reset_dimensions()  # some programs declare too few rows, and the rest would be cut off
    with _refusing_damage():
        for line, cells in islice(enumerate(sheet.iter_rows(max_col=width), 1), above, None):
            if line > _MAX_ROWS:
                raise ValueError(f"more than {_MAX_ROWS:,} rows")
            yield line, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    """Returns a cell's value, with the leading zeros, percent sign or currency that its format shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime):
        return str((value + timedelta(seconds=0.5)).replace(microsecond=0))
    if isinstance(value, str) and _NUMERIC.fullmatch(value):
        return f"{value} {_currency_in(cell.number_format)}".rstrip()
    if type(value) not in (int, float):
        return str(value)
    if cell.number_format.endswith("%"):
        return f"{value * 100:.15G}%"
    text = str(value) if isinstance(value, int) else f"{value:.15G}"
    if _ZEROS.fullmatch(cell.number_format):
        return text.zfill(len(cell.number_format))
    return f"{text} {_currency_in(cell.number_format)}".rstrip()


@lru_cache(100)
def _currency_in(number_format: str) -> str:
    from openpyxl.styles.numbers import is_builtin

    if is_builtin(number_format):
        return ""  # its dollar sign stands for the currency of whoever opens the workbook
    found = _CURRENCY.search(_LOCALE_TAG.sub(r" \1 ", number_format).replace("\\", ""))
    return found[0] if found else ""


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """openpyxl has no error of its own: it lets through whatever zip, XML or Python raise."""
    try:
        yield
    except Exception as error:
        raise FileError(_("The workbook is damaged: %s") % error) from error
