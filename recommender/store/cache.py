"""This machine's private copy of model files, which its workers share by memory map."""

import mmap
import os
import re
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
from recommender.core.runtime import worker
from recommender.store.storage import get_storage

_KEEP_SECONDS = 3600

# The shop may share `RECOMMENDER_CACHE_DIR` with other programs, so our files are known by their names.
_PREFIX = "recommender-model-"
_UNFINISHED_PREFIX = f"{_PREFIX}unfinished-"
_OUR_FILE = re.compile(rf"{_PREFIX}[0-9a-f]{{32}}\.(npy|json)|{_UNFINISHED_PREFIX}\w+")

# The arrays that this process has mapped, by file name.
_mapped = worker.state(WeakValueDictionary[str, np.ndarray], survives_fork=True)


class UnusableModelError(Exception):
    """A stored model is damaged, incomplete or in another format."""


def path(name: str) -> Path:
    """Returns the path of any file of ours in this machine's folder."""
    return _folder() / Path(name).name


def model_file(name: str) -> Path:
    """Returns the path of a model's file, given the name that the model's manifest has for it."""
    return path(_PREFIX + Path(name).name)


def add_array(array: np.ndarray) -> str:
    """Writes the array to a file, unless it was mapped from one, and returns the file's name."""
    for name, known in list(_mapped().items()):
        if known is array and model_file(name).exists():
            return name
    return _add(lambda file: np.save(file, array, allow_pickle=False), ".npy")


def add_bytes(content: bytes, suffix: str) -> str:
    return _add(lambda file: file.write(content), suffix)


def fetch(name: str, stored_name: str) -> Path:
    """Returns the local file, downloaded if need be, after checking its content against its name."""
    local = model_file(name)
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
    """Returns the file's array as a read-only memory map."""
    array = _mapped().get(name)
    if array is None:
        # A plain array's operations are faster than those of its `memmap` subclass.
        array = np.asarray(np.load(fetch(name, stored_name), mmap_mode="r"))
        _mapped()[name] = array
        # Reading one byte of each page loads it now, so that no request waits for a page fault.
        array.ravel("K").view(np.uint8)[:: mmap.PAGESIZE].sum()
    return array


def sweep() -> None:
    """Deletes the model files that nobody has asked for lately. A process that has one mapped keeps it."""
    files = []
    with suppress(OSError):
        files = [file for file in _folder().iterdir() if _is_model_file(file)]
    for file in files:
        with suppress(OSError):
            if file.name.removeprefix(_PREFIX) in _mapped():
                os.utime(file)
            elif file.stat().st_mtime < time() - _KEEP_SECONDS:
                file.unlink()


def _is_model_file(file: Path) -> bool:
    if _OUR_FILE.fullmatch(file.name):
        return True
    # The default folder is ours alone, so the unprefixed files of release 0.1 can go from there too.
    return not conf.cache_dir and file.suffix in (".npy", ".json")


def _add(write: Callable[[IO[bytes]], object], suffix: str) -> str:
    """Writes a file and returns its name. It is renamed into place, as overwriting would kill its readers."""
    with NamedTemporaryFile(dir=_folder(), prefix=_UNFINISHED_PREFIX, delete=False) as file:
        try:
            write(file.file)
            file.seek(0)
            name = _name(file.file, suffix)
            file.close()
            Path(file.name).replace(model_file(name))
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
