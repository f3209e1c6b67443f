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

    @property
    def database(self) -> str:
        return _get("DATABASE", "recommender")

    @property
    def training_queue(self) -> str | None:
        return _get("TRAINING_QUEUE", None)

    @property
    def training_memory_mb(self) -> float | None:
        return _get("TRAINING_MEMORY_MB", None)

    @property
    def refresh_minutes(self) -> float:
        return _get("REFRESH_MINUTES", 5)

    @property
    def busy_seconds(self) -> float | None:
        return _get("BUSY_SECONDS", 0.2)

    @property
    def retention_days(self) -> int | None:
        return _get("RETENTION_DAYS", 400)

    @property
    def purchase_retention_days(self) -> int | None:
        return _get("PURCHASE_RETENTION_DAYS", None)

    @property
    def erasure_days(self) -> int:
        return _get("ERASURE_DAYS", 30)

    @property
    def public_api(self) -> bool:
        return _get("PUBLIC_API", False)

    @property
    def backlog_dir(self) -> str:
        return _get("BACKLOG_DIR", "")

    @property
    def api_authentication(self) -> list[str]:
        return _get("API_AUTHENTICATION", ["rest_framework.authentication.SessionAuthentication"])

    @property
    def rates(self) -> dict[str, int | None]:
        return _get("RATES", {})

    @property
    def proxies(self) -> int | None:
        return _get("PROXIES", None)


conf = Conf()
