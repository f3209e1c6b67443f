"""Django's storage API over our own table, so that web and worker machines need no shared disk."""

from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import Storage, storages

from recommender.models import Chunk

_CHUNK_BYTES = 1 << 20  # well below MySQL's packet limit, and a short lock on SQLite


def get_storage() -> Storage:
    return storages["recommender"] if "recommender" in settings.STORAGES else DatabaseStorage()


class DatabaseStorage(Storage):
    def _open(self, name: str, mode: str = "rb") -> File:
        chunks = list(Chunk.objects.filter(name=name).order_by("index").values_list("pk", flat=True))
        if not chunks:
            raise FileNotFoundError(name)
        content: IO[bytes] = SpooledTemporaryFile(8 * _CHUNK_BYTES)  # noqa: SIM115
        for chunk in chunks:
            content.writelines(Chunk.objects.filter(pk=chunk).values_list("data", flat=True))
        content.seek(0)
        return File(content, name)

    def _save(self, name: str, content: Any) -> str:
        for index, data in enumerate(content.chunks(_CHUNK_BYTES)):
            Chunk.objects.create(name=name, index=index, data=data)
        return name

    def exists(self, name: str) -> bool:
        return Chunk.objects.filter(name=name).exists()

    def delete(self, name: str) -> None:
        Chunk.objects.filter(name=name).delete()

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        return [], list(Chunk.objects.values_list("name", flat=True).distinct())
