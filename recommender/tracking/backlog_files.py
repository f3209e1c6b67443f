"""The files in which unsaved rows outlast their process, one file for each request.

A file holds one row per line, as JSON. The process that is using a file holds a lock on it. The system
releases that lock when the process dies, and any other process on the machine can then claim the file.
"""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from tempfile import gettempdir
from time import time, time_ns
from typing import IO, Self

from django.core import serializers
from django.core.files import locks
from django.db.models import Model

from recommender.conf import conf
from recommender.core.db import our_connection
from recommender.core.errors import log_errors
from recommender.core.runtime import worker
from recommender.models.base import fingerprint

_LASTING_TEMP_DIR = "/var/tmp"  # unlike /tmp, it is not emptied by a reboot
_MIN_FREE_BYTES = 100 * 2**20
_USER_ID = os.getuid() if hasattr(os, "getuid") else 0


class BacklogFile:
    """An open, locked file of rows."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path = path
        self._file = file

    @classmethod
    def create(cls) -> Self:
        folder = _folder()
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        _check_owner(folder)
        path = folder / f"{time_ns()}-{token_hex(4)}.jsonl"  # names sort by time
        file = path.open("x+b")
        locks.lock(file, locks.LOCK_EX)
        return cls(path, file)

    @classmethod
    def claim(cls, path: Path) -> Self | None:
        """Opens a file, unless another process is using it or has finished with it."""
        try:
            file = path.open("r+b")
        except FileNotFoundError:
            return None
        if locks.lock(file, locks.LOCK_EX | locks.LOCK_NB):
            status = os.fstat(file.fileno())
            is_deleted = status.st_nlink == 0
            # Between its creation and its lock, a file is empty and looks abandoned.
            is_being_created = status.st_size == 0 and status.st_mtime > time() - 60
            if not is_deleted and not is_being_created:
                return cls(path, file)
        file.close()
        return None

    def append(self, rows: Sequence[Model]) -> None:
        """Hands the rows to the system, where they survive the death of this process."""
        for record in serializers.serialize("python", rows):
            # Django's own JSON format would cut times to milliseconds.
            self._file.write(json.dumps(record, default=str).encode() + b"\n")
        self._file.flush()

    def sync(self) -> None:
        """Waits until the rows are on the disk, where they survive a power cut."""
        os.fsync(self._file.fileno())

    def read(self) -> list[Model]:
        rows = []
        for line in self._file:
            # A full disk may have cut the last line short. The others are still good.
            with log_errors("read a row of the backlog"):
                for saved in serializers.deserialize("python", [json.loads(line)], ignorenonexistent=True):
                    rows.append(saved.object)
        return rows

    def release(self) -> None:
        """Leaves the file for any process to claim."""
        self._file.close()

    def delete(self) -> None:
        if os.name == "nt":  # Windows cannot delete an open file
            self.release()
        self._path.unlink(missing_ok=True)
        self.release()


def claim_each() -> Iterator[BacklogFile]:
    """Yields the files that no process is using, oldest first. The caller releases or deletes each."""
    folder = _folder()
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each file would be slow in a long backlog)
    except FileNotFoundError:
        return
    if names:
        _check_owner(folder)
    for name in sorted(names):
        file = BacklogFile.claim(folder / name)
        if file:
            yield file


@contextmanager
def machine_lock() -> Iterator[bool]:
    """Yields whether this process got the lock that all processes of the machine share. It never waits."""
    with _lock_path().open("ab") as file:
        yield locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)


def note_waiting_view() -> None:
    """Tells the machine's other processes that a view has been put in the backlog."""
    _lock_path().touch()


def had_waiting_view_within(seconds: float) -> bool:
    try:
        return _lock_path().stat().st_mtime > time() - seconds
    except OSError:
        return False


def _lock_path() -> Path:
    return _folder().with_suffix(".lock")


def has_room() -> bool:
    """Whether the disk can take more without leaving the shop short of space."""
    with suppress(FileNotFoundError):
        return shutil.disk_usage(_folder()).free >= _MIN_FREE_BYTES
    return True


def _folder() -> Path:
    database = our_connection().settings_dict
    return _folder_of(conf.backlog_dir, database["HOST"], database["PORT"], database["NAME"])


@worker.memoize(8)
def _folder_of(configured: str, *database: object) -> Path:
    """Each database has a subfolder, so that no row reaches another shop, or the real shop from a test."""
    if configured:
        root = Path(configured)
    else:
        temp_dir = _LASTING_TEMP_DIR if os.access(_LASTING_TEMP_DIR, os.W_OK) else gettempdir()
        root = Path(temp_dir, f"django-shop-recommender-backlog-{_USER_ID}")
    return root / f"events-{fingerprint(*database) % 2**64:016x}"


def _check_owner(folder: Path) -> None:
    """Any user of the machine could have made the default folder, to read our rows or to plant theirs."""
    if not conf.backlog_dir and folder.parent.lstat().st_uid != _USER_ID:
        raise PermissionError(f"{folder.parent} belongs to another user. Set RECOMMENDER_BACKLOG_DIR.")
