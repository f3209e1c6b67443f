"""Where training leaves models and serving finds them. Importing this loads numpy.

A model is a set of immutable files, each named by the hash of its content: arrays, and one JSON
manifest that ties them together. Publishing writes the manifest's name to a `ModelVersion`, last.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from recommender.core.algorithm_config import algorithm_class
from recommender.engine.arrays.serialization import pack, unpack
from recommender.engine.items.index import ItemIndex
from recommender.engine.model import Model
from recommender.models import ModelVersion
from recommender.models.training import MODEL_FORMAT as FORMAT
from recommender.store import cache
from recommender.store.cache import UnusableModelError
from recommender.store.storage import get_storage

__all__ = ["FORMAT", "UnusableModelError", "load", "load_id_gaps", "save", "sweep"]

_PREFIX = "model-"
_OUR_FILE = re.compile(rf"{_PREFIX}\d+-[0-9a-f]{{32}}\.(npy|json)")  # the shop's storage may hold others


def save(version: ModelVersion, model: Model, id_gaps: dict[str, Any] | None = None) -> None:
    """Stores the files that the version does not have yet, and sets its manifest, without saving it.

    `id_gaps` says which rows the model has not seen: see `training.watermarks`.
    """
    files = _VersionFiles(version)
    uploaded = files.names() if version.manifest else set()
    arrays: set[str] = set()

    def add_array(array: Any) -> str:
        name = cache.add_array(array)
        arrays.add(name)
        return name

    tree = pack(model, add_array)
    content = {"model": tree, "arrays": sorted(arrays), "id_gaps": id_gaps or {}}
    manifest = cache.add_bytes(json.dumps(content).encode(), ".json")
    for name in sorted({*arrays, manifest} - uploaded):
        files.upload(name)
    version.manifest, version.format = manifest, FORMAT


def load(version: ModelVersion) -> Model:
    """Returns the model with its arrays mapped from the local cache, after fetching any that are missing."""
    if version.format != FORMAT:
        raise UnusableModelError(f"It has format {version.format}, and this release reads format {FORMAT}.")
    files = _VersionFiles(version)
    tree = files.manifest()["model"]
    scorer = algorithm_class(version.algorithm).scorer
    return Model(unpack(ItemIndex, tree["items"], files.array), unpack(scorer, tree["scorer"], files.array))


def load_id_gaps(version: ModelVersion) -> dict[str, Any]:
    """Returns the `id_gaps` that were saved with the model."""
    return _VersionFiles(version).manifest()["id_gaps"]


def sweep() -> None:
    """Deletes the stored files that no version needs. No refresh may be saving meanwhile."""
    storage = get_storage()
    stored = []
    needed = set()
    with suppress(FileNotFoundError):  # a folder that nothing was saved to yet
        stored = [name for name in storage.listdir("")[1] if _OUR_FILE.fullmatch(name)]
    spared = [_VersionFiles(version).prefix for version in ModelVersion.objects.unfinished()]
    for files in map(_VersionFiles, ModelVersion.objects.stored()):
        try:
            needed |= {files.prefix + name for name in files.names()}
        except (UnusableModelError, KeyError):
            spared.append(files.prefix)
    for name in stored:
        if name not in needed and not name.startswith(tuple(spared)):
            storage.delete(name)
    cache.sweep()


@dataclass
class _VersionFiles:
    """A version's stored files. Versions share none, so one damaged file cannot spoil the last good model."""

    version: ModelVersion

    @property
    def prefix(self) -> str:
        return f"{_PREFIX}{self.version.pk}-"

    def manifest(self) -> dict[str, Any]:
        name = self.version.manifest
        return json.loads(cache.fetch(name, self.prefix + name).read_bytes())

    def names(self) -> set[str]:
        return {self.version.manifest, *self.manifest()["arrays"]}

    def array(self, name: str) -> Any:
        return cache.mapped(name, self.prefix + name)

    def upload(self, name: str) -> None:
        storage, stored_name = get_storage(), self.prefix + name
        if storage.exists(stored_name):  # a killed refresh may have left a part of it
            storage.delete(stored_name)
        with cache.model_file(name).open("rb") as file:
            storage.save(stored_name, file)
