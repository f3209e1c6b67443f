"""Where training leaves models and serving finds them. Importing this loads numpy.

A model is a set of immutable files, each named by the hash of its content: arrays, and one JSON
manifest that ties them together. Publishing writes the manifest's name to a `ModelVersion`, last.
"""

import re
from contextlib import suppress
from typing import Any

from recommender.core.algorithm_config import algorithm_class
from recommender.engine.arrays.serialization import unpack
from recommender.engine.items.index import ItemIndex
from recommender.engine.model import Model
from recommender.models import AudienceVersion, ModelVersion
from recommender.models.training import MODEL_FORMAT as FORMAT
from recommender.store import audiences, cache
from recommender.store.cache import UnusableModelError
from recommender.store.files import ModelFiles
from recommender.store.storage import get_storage

__all__ = ["FORMAT", "UnusableModelError", "load", "load_id_gaps", "save", "sweep"]

# The shop's storage may hold other files.
_OUR_FILE = re.compile(r"(model|audience)-\d+-[0-9a-f]{32}\.(npy|json)")


def save(version: ModelVersion, model: Model, id_gaps: dict[str, Any] | None = None) -> None:
    """Stores the files that the version does not have yet, and sets its manifest, without saving it.

    `id_gaps` says which rows the model has not seen: see `training.watermarks`.
    """
    version.manifest = _files_of(version).save(model, id_gaps=id_gaps or {})
    version.format = FORMAT


def load(version: ModelVersion) -> Model:
    """Returns the model with its arrays mapped from the local cache, after fetching any that are missing."""
    if version.format != FORMAT:
        raise UnusableModelError(f"It has format {version.format}, and this release reads format {FORMAT}.")
    files = _files_of(version)
    tree = files.manifest()["model"]
    scorer = algorithm_class(version.algorithm).scorer
    return Model(unpack(ItemIndex, tree["items"], files.array), unpack(scorer, tree["scorer"], files.array))


def load_id_gaps(version: ModelVersion) -> dict[str, Any]:
    """Returns the `id_gaps` that were saved with the model."""
    return _files_of(version).manifest()["id_gaps"]


def sweep() -> None:
    """Deletes the stored files that no version needs. No refresh may be saving meanwhile."""
    storage = get_storage()
    stored = []
    needed = set()
    with suppress(FileNotFoundError):  # a folder that nothing was saved to yet
        stored = [name for name in storage.listdir("")[1] if _OUR_FILE.fullmatch(name)]
    spared = [_files_of(version).prefix for version in ModelVersion.objects.unfinished()]
    in_use = [_files_of(version) for version in ModelVersion.objects.stored()]
    in_use += map(audiences.files_of, AudienceVersion.objects.exclude(manifest=""))
    for files in in_use:
        try:
            needed |= {files.prefix + name for name in files.names()}
        except (UnusableModelError, KeyError):
            spared.append(files.prefix)
    for name in stored:
        if name not in needed and not name.startswith(tuple(spared)):
            storage.delete(name)
    cache.sweep()


def _files_of(version: ModelVersion) -> ModelFiles:
    return ModelFiles(f"model-{version.pk}-", version.manifest)
