"""The files of one stored model: its arrays, and the JSON manifest that names them."""

import json
from dataclasses import dataclass
from typing import Any

from recommender.engine.arrays.serialization import pack
from recommender.store import cache
from recommender.store.storage import get_storage


@dataclass(frozen=True)
class ModelFiles:
    """Models share no files, so one damaged file cannot spoil the last good model."""

    prefix: str  # of each file's name in the storage
    manifest_name: str  # empty if nothing is stored yet

    def save(self, model: Any, **extras: Any) -> str:
        """Stores the files that are not stored yet, and returns the name of the new manifest."""
        uploaded = self.names() if self.manifest_name else set()
        arrays: set[str] = set()

        def add_array(array: Any) -> str:
            name = cache.add_array(array)
            arrays.add(name)
            return name

        tree = pack(model, add_array)
        content = {"model": tree, "arrays": sorted(arrays), **extras}
        manifest = cache.add_bytes(json.dumps(content).encode(), ".json")
        for name in sorted({*arrays, manifest} - uploaded):
            self._upload(name)
        return manifest

    def manifest(self) -> dict[str, Any]:
        return json.loads(cache.fetch(self.manifest_name, self.prefix + self.manifest_name).read_bytes())

    def names(self) -> set[str]:
        return {self.manifest_name, *self.manifest()["arrays"]}

    def array(self, name: str) -> Any:
        return cache.mapped(name, self.prefix + name)

    def _upload(self, name: str) -> None:
        storage, stored_name = get_storage(), self.prefix + name
        if storage.exists(stored_name):  # a killed refresh may have left a part of it
            storage.delete(stored_name)
        with cache.model_file(name).open("rb") as file:
            storage.save(stored_name, file)
