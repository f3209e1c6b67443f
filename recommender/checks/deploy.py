"""The usual mistakes of a shop that goes live, for `check --deploy`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.files.storage import FileSystemStorage, storages
from django.db import DatabaseError

from recommender.catalog import Catalog, get_catalog
from recommender.checks.setup import TAG, Messages, warning
from recommender.conf import conf
from recommender.core.db import our_connection
from recommender.models import ModelVersion, Run

_CRON = "Run `manage.py recommender_tick` every minute from cron."
_BEAT = (
    'Set CELERY_BEAT_SCHEDULE = {"recommender": {"task": "recommender.tick", "schedule": 60}}, '
    "and run beat and a worker."
)


@checks.register(TAG, deploy=True)
def check_deployment(**options: Any) -> list[checks.CheckMessage]:
    return [*_check_catalog(), *_check_strict(), *_check_cache(), *_check_folders(), *_check_database()]


def _check_catalog() -> Messages:
    try:
        catalog: object = get_catalog()
    except Exception:
        return  # the start-up checks report it
    if not isinstance(catalog, Catalog):
        return
    if type(catalog).may_track is Catalog.may_track:
        hint = "Override Catalog.may_track(request) to read your consent banner, or to return True."
        yield warning(101, "The catalogue does not say whether a visitor has consented to tracking.", hint)
    if type(catalog).purchases is Catalog.purchases:
        hint = "Override Catalog.purchases(since) to yield your order lines."
        yield warning(102, "Refunds, and orders that tracking has missed, cannot be read later.", hint)


def _check_strict() -> Messages:
    if conf.strict:
        message = "RECOMMENDER_STRICT is on, so an error of the recommender breaks the shop's page."
        yield warning(103, message, "Turn it on in tests only.")


def _check_cache() -> Messages:
    cache: dict[str, Any] = settings.CACHES["default"]
    backend = cache["BACKEND"].rpartition(".")[2]
    if backend == "RedisCache" and "socket_timeout" not in str(cache).lower():
        hint = 'Add "OPTIONS": {"socket_connect_timeout": 0.25, "socket_timeout": 0.25} to the cache.'
        yield warning(104, "The Redis cache has no timeout, so its users hang when Redis does.", hint)
    elif backend == "DummyCache":
        yield warning(105, "The cache keeps nothing, so rate limits do not work.", "Use Redis as the cache.")


def _check_folders() -> Messages:
    public = [Path(root).resolve() for root in (settings.MEDIA_ROOT, settings.STATIC_ROOT) if root]
    for folder in _model_folders():
        if any(map(folder.is_relative_to, public)):
            hint = "Choose a folder outside MEDIA_ROOT and STATIC_ROOT."
            yield warning(106, f"Models are kept in {folder}, where anyone can download them.", hint)
        elif not _is_writable(folder):
            hint = "Choose a folder that the web and worker processes can write to."
            yield warning(107, f"Models cannot be written to {folder}.", hint)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        return nearest.is_dir() and os.access(nearest, os.W_OK)
    return False


def _model_folders() -> Iterator[Path]:
    if conf.cache_dir:
        yield Path(conf.cache_dir).resolve()
    if "recommender" in settings.STORAGES:
        storage = storages["recommender"]
        if isinstance(storage, FileSystemStorage):
            yield Path(storage.location).resolve()


def _check_database() -> Messages:
    is_configured = conf.database in settings.DATABASES or hasattr(settings, "RECOMMENDER_DATABASE")
    is_routed = "recommender.routers.Router" in settings.DATABASE_ROUTERS
    if (is_configured or is_routed) and conf.database not in settings.DATABASES:
        hint = "Add it to DATABASES, or set RECOMMENDER_DATABASE to an alias that is there."
        yield warning(108, f"There is no database {conf.database!r} for the recommender's tables.", hint)
    elif is_configured and our_connection().alias != conf.database:
        hint = 'Put "recommender.routers.Router" first in DATABASE_ROUTERS.'
        yield warning(109, f"The database {conf.database!r} is not used for the recommender's tables.", hint)
    else:
        try:
            yield from _check_schedule()
            yield from _check_models()
        except DatabaseError as error:
            hint = f"Run `manage.py migrate --database {our_connection().alias}`."
            yield warning(110, f"The recommender's tables cannot be read: {error}", hint)


def _check_schedule() -> Messages:
    from recommender import schedule
    from recommender.schedule.broker import celery_app

    status = schedule.status()
    if status.is_overdue:
        when = "never fired"
        if status.last_fired:
            when = f"not fired since {status.last_fired:%Y-%m-%d %H:%M %Z}"
        message = f"The schedule has {when}, so nothing is trained, refreshed or pruned."
        yield warning(111, message, _BEAT if celery_app() else _CRON)


def _check_models() -> Messages:
    hint = "Run `manage.py recommender_train`."
    if not Run.objects.exists():
        yield warning(112, "Nothing has been trained, so every list is a fallback.", hint)
    for version in ModelVersion.objects.live().values():
        if version.fault:
            yield warning(113, f"The model {version} cannot be loaded. {version.fault}", hint)
