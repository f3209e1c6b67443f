"""This machine's private copy of model files, which its workers share by memory map."""

import mmap
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from tempfile import NamedTemporaryFile, gettempdir
from time import time
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np

from recommender.conf import conf
from recommender.store.storage import get_storage

_KEEP_SECONDS = 3600

_mapped: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()


class UnusableModelError(Exception):
    """A stored model is damaged, incomplete or too new."""


def path(name: str) -> Path:
    return _folder() / Path(name).name


def add_array(array: np.ndarray) -> str:
    """The name of a file that holds the array. One that we mapped from such a file is not written again."""
    for name, known in list(_mapped.items()):
        if known is array and path(name).exists():
            return name
    return _add(lambda file: np.save(file, array, allow_pickle=False), ".npy")


def add_bytes(content: bytes, suffix: str) -> str:
    return _add(lambda file: file.write(content), suffix)


def fetch(name: str, stored_name: str) -> Path:
    """The file, with its content checked against its name. It is downloaded if need be."""
    local = path(name)
    with suppress(FileNotFoundError), local.open("rb") as file:
        if _name(file, local.suffix) == name:
            local.touch()
            return local
    try:
        with get_storage().open(stored_name) as source:
            arrived = _add(lambda file: shutil.copyfileobj(source, file), local.suffix)
    except FileNotFoundError:
        raise UnusableModelError(f"The file {stored_name} is missing.") from None
    if arrived != name:
        raise UnusableModelError(f"The file {stored_name} is damaged.")
    return local


def mapped(name: str, stored_name: str) -> np.ndarray:
    if (array := _mapped.get(name)) is None:
        # A plain array's operations are faster than those of its `memmap` subclass.
        array = _mapped[name] = np.asarray(np.load(fetch(name, stored_name), mmap_mode="r"))
        # Each page's first read is a fault, which had better be now than in a request.
        array.ravel("K").view(np.uint8)[:: mmap.PAGESIZE].sum()
    return array


def sweep() -> None:
    """Deletes the files that nobody has asked for lately. A process that has one mapped keeps it."""
    files = []
    with suppress(OSError):
        files = list(_folder().glob("[0-9a-f]" * 32 + "*"))
    for file in files:
        with suppress(OSError):
            if file.name in _mapped:
                os.utime(file)
            elif file.stat().st_mtime < time() - _KEEP_SECONDS:
                file.unlink()


def _add(write: Callable[[IO[bytes]], object], suffix: str) -> str:
    """Files appear by renaming, since overwriting a mapped file would kill its readers."""
    with NamedTemporaryFile(dir=_folder(), prefix="0" * 32, delete=False) as file:
        try:
            write(file.file)
            file.seek(0)
            name = _name(file.file, suffix)
            file.close()
            Path(file.name).replace(path(name))
        finally:
            Path(file.name).unlink(missing_ok=True)
    return name


def _name(file: Any, suffix: str) -> str:
    return file_digest(file, "sha256").hexdigest()[:32] + suffix


def _folder() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else 0
    folder = Path(conf.cache_dir or Path(gettempdir(), f"django-shop-recommender-{user}"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not conf.cache_dir and folder.lstat().st_uid != user:
        raise PermissionError(f"{folder} belongs to another user. Set RECOMMENDER_CACHE_DIR.")
    return folder
