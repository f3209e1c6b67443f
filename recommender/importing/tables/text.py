"""A file's bytes as lines of text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TextIO

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError
from recommender.importing.tables.base import MAX_LINE

# What spreadsheets and Windows save. Among all encodings, a few accents are too little to go by.
_LIKELY = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1250 cp1251 cp932 cp949 gb18030".split()  # noqa: SIM905
_SAMPLE = 20_000
_SEPARATORS = re.compile(rb'[,;"\t\r\n]')


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str
    lines: int

    @classmethod
    def of(cls, path: Path, encoding: str = "") -> Self:
        import chardet

        lines = _count_lines(path)
        encoding = encoding or chardet.detect(_sample(path), include_encodings=_LIKELY)["encoding"] or ""
        if not encoding:
            raise FileError(_("This is not a CSV, TSV, xlsx or JSON Lines file."))
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise FileError(_("There is no encoding “%s”.") % encoding, "encoding") from None
        return cls(path, encoding, lines)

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


def _count_lines(path: Path) -> int:
    """Refuses a line that is too long, before anything tries to hold it."""
    lines = unended = 0
    with path.open("rb") as file:
        while block := file.read(MAX_LINE):
            ends = [at for end in b"\r\n" for at in (block.find(end), block.rfind(end)) if at >= 0]
            if unended + min(ends, default=len(block)) >= MAX_LINE:
                raise FileError(_("Line %d is longer than the limit of 1 MB.") % (lines + 1))
            unended = len(block) - max(ends) - 1 if ends else unended + len(block)
            lines += block.count(b"\n") or block.count(b"\r")
    return lines


def _sample(path: Path) -> bytes:
    """The cells that say something about the encoding. In an export they may be few, and come late."""
    sample = b""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(_SAMPLE))[:200]:
            return start
        file.seek(0)
        while len(sample) < _SAMPLE and (block := file.read(MAX_LINE) + file.readline(MAX_LINE)):
            if not block.isascii():
                sample += b"".join(cell + b" " for cell in _SEPARATORS.split(block) if not cell.isascii())
    return sample
