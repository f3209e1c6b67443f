"""The project's settings, read at use so that tests can override them."""

from typing import Any

from django.conf import settings


def _get(name: str, default: Any) -> Any:
    return getattr(settings, f"RECOMMENDER_{name}", default)


class Conf:
    @property
    def catalog(self) -> str:
        return _get("CATALOG", "")

    @property
    def algorithms(self) -> dict[str, str]:
        return _get("ALGORITHMS", {})

    @property
    def cache_dir(self) -> str:
        return _get("CACHE_DIR", "")

    @property
    def cookie_name(self) -> str:
        return _get("COOKIE_NAME", "recommender_visitor")

    @property
    def strict(self) -> bool:
        return _get("STRICT", False)


conf = Conf()
