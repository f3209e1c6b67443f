"""A file's bytes as lines of text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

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

        with path.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(partial(file.read, MAX_LINE), b""))
        encoding = encoding or chardet.detect(_sample(path), include_encodings=_LIKELY)["encoding"] or ""
        if not encoding:
            raise FileError(_("This is not a CSV, TSV, xlsx or JSON Lines file."))
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise FileError(_("There is no encoding “%s”.") % encoding, "encoding") from None
        return cls(path, encoding, lines)

    def __iter__(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, newline="") as file:
            try:
                for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), 1):
                    if len(line) == MAX_LINE:
                        message = _("Line %(line)d is longer than the limit of %(limit)s characters.")
                        raise FileError(message % {"line": number, "limit": f"{MAX_LINE:,}"})
                    yield line.removeprefix("\N{BYTE ORDER MARK}")
            except UnicodeError:
                message = _("The file is not all text in the encoding %s.") % self.encoding
                raise FileError(message, "encoding") from None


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
