"""Takes a file out of its gzip or zip, within limits."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.utils.translation import gettext as _

from recommender.importing.errors import FileError

MAX_BYTES = 8 * 2**30
MAX_GROWTH = 200  # real exports unpack to between 5 and 30 times their size

_ALWAYS_ALLOWED = 50 * 2**20
_MAX_WORKBOOK_TEXT = 256 * 2**20  # all but the sheets is held in memory
_GZIP, _ZIP, _OLD_OFFICE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A text file or a workbook. Formats are told by content, since names are often wrong."""
    with TemporaryDirectory(prefix="recommender-") as folder:
        try:
            if not path.is_file():  # a pipe can be read only once
                path = _copy(path.open("rb"), Path(folder, "piped"), MAX_BYTES)
            limit = min(MAX_BYTES, max(_ALWAYS_ALLOWED, MAX_GROWTH * path.stat().st_size))
            _check_size(path.stat().st_size, limit)
            if _starts_with(path, _GZIP):
                path = _copy(gzip.open(path), Path(folder, "gunzipped"), limit)  # noqa: SIM115
            if is_zip(path):
                path = _unzip(path, Path(folder, "unzipped"), limit)
        except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile, RuntimeError) as error:
            raise FileError(_("The file is damaged, cut short or locked: %s") % error) from None
        if _starts_with(path, _OLD_OFFICE):
            raise FileError(_("This is an xls workbook, or has a password. Save it as plain xlsx or CSV."))
        yield path


def is_zip(path: Path) -> bool:
    return _starts_with(path, _ZIP)


def _starts_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def _unzip(path: Path, target: Path, limit: int) -> Path:
    """A workbook stays as it is. No member can be read past the size that it declares."""
    with ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}
        _check_size(sum(sizes.values()), limit)
        if "xl/workbook.xml" in sizes:
            held = (
                size for name, size in sizes.items() if not name.startswith(("xl/worksheets", "xl/media"))
            )
            _check_size(sum(held), _MAX_WORKBOOK_TEXT)
            return path
        names = [name for name in sizes if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise FileError(_("This is neither xlsx nor a zip of one file. Save the table as xlsx or CSV."))
        _copy(archive.open(names[0]), target, limit)
    if is_zip(target):
        raise FileError(_("The zip holds a workbook or another zip. Unpack it first."))
    return target


def _copy(source: IO[bytes] | Any, target: Path, limit: int) -> Path:
    with source, target.open("wb") as file:
        while block := source.read(2**20):
            file.write(block)
            _check_size(file.tell(), limit)
    return target


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        message = _("The file holds more than its limit of %s MB. Unpack it, or split it.")
        raise FileError(message % f"{limit // 2**20:,}")
