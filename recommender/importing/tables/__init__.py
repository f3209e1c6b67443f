"""Opens a table as people save it, whatever it is about."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from hashlib import file_digest
from pathlib import Path

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables import records
from recommender.importing.tables.base import MAX_COLUMNS, Row, Table, plain
from recommender.importing.tables.delimited import open_delimited
from recommender.importing.tables.text import Text
from recommender.importing.tables.unpacking import is_zip, unpacked
from recommender.importing.tables.workbooks import open_workbook

__all__ = ["Row", "Table", "open_table", "plain"]


@contextmanager
def open_table(path: Path, known: Collection[str], *, encoding: str = "", sheet: str = "") -> Iterator[Table]:
    """`known` holds the `plain` names by which to tell the header from the titles above it."""
    with ExitStack() as stack:
        path = stack.enter_context(unpacked(path))
        if is_zip(path):
            table = stack.enter_context(open_workbook(path, known, sheet))
        else:
            table = _open_text(Text.of(path, encoding), known)
        if not table.header:
            raise FileError(_("The file is empty, or has no header."))
        if len(table.header) > MAX_COLUMNS:
            raise FileError(_("The file has more than %d columns.") % MAX_COLUMNS)
        with path.open("rb") as file:
            digest = file_digest(file, "sha256").hexdigest()[:16]
        yield replace(table, digest=digest)


def _open_text(text: Text, known: Collection[str]) -> Table:
    with text.open() as file:
        start = file.read(1000)
    if re.match(r"\s*\[\s*[{\]]", start):
        return records.open_array(text)
    if re.match(r"(\s*(#|//|```).*\n)*\s*{", start):
        return records.open_lines(text)
    return open_delimited(text, known)
