"""The file of skipped rows. Once mended, it gives what a clean original would have.

A few rows cannot show what the whole file did, such as the order of day and month, so each carries a note of
how its file was read. The note is signed, as it sets options that not everyone may choose.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from django.core.signing import BadSignature, Signer
from django.utils.translation import gettext as _

from recommender.core.spreadsheets import as_text
from recommender.importing.errors import Cause, FileError
from recommender.importing.lines import Skip
from recommender.importing.options import Options
from recommender.importing.tables import Row, Table
from recommender.models import Import, SkippedRow

_LINE, _BECAUSE, _FROM = "skipped_line", "skipped_because", "skipped_from"
_PREFIX = "origin:"
_SALT = "recommender.importing.origin"


@dataclass(frozen=True)
class Origin:
    """How the file was read from which some rows were skipped."""

    options: dict[str, Any]  # with all that the file itself had settled
    format: str
    digests: list[str]  # of that file, and of those that it was mended from in turn

    @classmethod
    def of(cls, table: Table) -> Self | None:
        """Returns the origin of a file of skipped rows, or None for any other file."""
        if _FROM not in table.header:
            return None
        notes = {cell for _line, cells in table for cell in cells if cell.startswith(_PREFIX)}
        if len(notes) > 1:
            raise FileError(_("These rows were skipped from several files. Import each file's on their own."))
        if not notes:
            return None
        try:
            return cls(**Signer(salt=_SALT).unsign_object(notes.pop().removeprefix(_PREFIX)))
        except BadSignature:
            message = _(
                "The column %s was changed, or is from another site. Delete it, and give the options again."
            )
            raise FileError(message % _FROM) from None

    def as_cell(self) -> str:
        return _PREFIX + Signer(salt=_SALT).sign_object(asdict(self), compress=True)

    def complete(self, options: Options) -> Options:
        """Returns the options, with the original's wherever none is given."""
        values = dict(self.options)
        for name, value in asdict(options).items():
            if isinstance(value, dict):
                values[name] = values.get(name, {}) | value
            elif value:
                values[name] = value
        return Options(**values)

    def batches(self) -> list[int]:
        """Returns the imports of the original. None of their rows is one of the skipped rows."""
        imports = Import.objects.filter(status=Import.Status.DONE).values_list("pk", "report")
        return [pk for pk, report in imports if report.get("digest") in self.digests]


def skipped_table(
    header: list[str], skips: Iterable[Skip | SkippedRow], origin: str
) -> Iterator[list[object]]:
    """Yields the rows as they were, each with its line, its cause and its origin."""
    yield [_LINE, _BECAUSE, *header, _FROM]
    for skip in skips:
        yield [skip.number, str(Cause(skip.cause).label), *json.loads(skip.cells), origin]


def as_original(table: Table) -> Table:
    """Returns a file of skipped rows without what `skipped_table` and `write_csv` have added."""
    added = {place for place, name in enumerate(table.header) if name in (_LINE, _BECAUSE)}
    note_place = table.header.index(_FROM)

    def rows() -> Iterator[Row]:
        for line, cells in table:
            # In a row with cells too many, the note has been pushed to the right.
            note = note_place + len(cells) - len(table.header)
            kept = [cell for place, cell in enumerate(cells) if place != note and place not in added]
            yield line, [_unguarded(cell) for cell in kept]

    header = [name for place, name in enumerate(table.header) if place != note_place and place not in added]
    return replace(table, header=[_unguarded(name) for name in header], read=rows, decimal="", padding=0)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell and as_text(cell[1:]) == cell else cell
