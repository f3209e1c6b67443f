"""A file's bytes as lines of text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables.base import MAX_LINE

# What spreadsheets and Windows save. Among all encodings, a few accents are too little to go by.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1250 cp1251 cp932 cp949 gb18030".split()  # noqa: SIM905
_DETECTED_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str

    @classmethod
    def of(cls, path: Path, encoding: str = "") -> Self:
        """Returns the file in the given encoding, or else in the one that chardet finds."""
        encoding = encoding or _detect_encoding(path)
        if not encoding:
            raise FileError(_("This is not a CSV, TSV, xlsx or JSON Lines file."))
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise FileError(_("There is no encoding “%s”.") % encoding, "encoding") from None
        return cls(path, encoding)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding, newline="") as file:
                if file.read(1) != "\N{BYTE ORDER MARK}":
                    file.seek(0)
                yield file
        except UnicodeError:
            message = _("The file is not all text in the encoding %s.") % self.encoding
            raise FileError(message, "encoding") from None

    def count_lines(self) -> int:
        """Counts the lines, and refuses one that is too long before anything tries to hold it."""
        lines = 0
        with self.open() as file:
            while block := file.read(MAX_LINE // 2):
                last_start = max(block.rfind("\n"), block.rfind("\r")) + 1
                lines += block.count("\n") or block.count("\r")
                last_line = block[last_start:] + file.readline(MAX_LINE)
                if len(last_line) >= MAX_LINE:
                    raise FileError(_("Line %d is longer than the limit of 1 MB.") % (lines + 1))
                lines += last_line.endswith(("\n", "\r")) and last_line != "\n"
        return lines


def _detect_encoding(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        content = file.read(_DETECTED_BYTES)
    found = chardet.detect(content, include_encodings=["ascii", *_ENCODINGS], max_bytes=_DETECTED_BYTES)
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"] or ""  # ASCII is part of UTF-8
