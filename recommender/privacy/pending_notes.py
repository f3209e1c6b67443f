"""Notes of whom to forget, for when even the table of pending erasures is missing, as before `migrate`.

Each note is kept twice: on this machine's disk, which outlasts the process, and in Django's cache,
which a worker on another machine can read.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.cache import BaseCache
from django.core.cache.backends.filebased import FileBasedCache

from recommender.core.caching import with_timeout
from recommender.core.db import our_connection
from recommender.core.errors import log_errors
from recommender.identity.people import Subject
from recommender.models.base import fingerprint
from recommender.privacy.erasure import erase

_ATTEMPTS = 10


def add(subject: Subject) -> None:
    for with_cache in (_with_disk_cache, with_timeout):
        with_cache(partial(_write_note, subject))


def forget_all() -> int:
    """Erases everyone who has a note, and returns their number. A note is removed only afterwards."""
    forgotten: set[str] = set()
    for with_cache in (_with_disk_cache, with_timeout):
        notes = with_cache(_read_notes) or {}
        for cache_key, note in notes.items():
            subject = Subject(*note)
            if subject.key not in forgotten:
                erase(subject)
                forgotten.add(subject.key)
            with_cache(partial(_remove_note, cache_key))
    return len(forgotten)


def _with_disk_cache(function: Callable[[BaseCache], Any]) -> Any:
    from recommender.store import cache  # loads numpy

    with log_errors("use the notes of whom to forget"):
        options = {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 10**9}}
        return function(FileBasedCache(str(cache.path("to-forget")), options))
    return None


def _write_note(subject: Subject, cache: BaseCache) -> None:
    """Stores a note under the next number. They are numbered because a cache cannot list its keys."""
    counter = _cache_key("count")
    cache.add(counter, 0, None)
    for _ in range(_ATTEMPTS):  # on disk, two processes may draw the same number
        if cache.add(_cache_key(cache.incr(counter)), tuple(subject), None):
            break
    cache.touch(counter, None)


def _read_notes(cache: BaseCache) -> dict[str, Any]:
    count = cache.get(_cache_key("count"), 0)
    return cache.get_many([_cache_key(number) for number in range(1, count + 1)])


def _remove_note(cache_key: str, cache: BaseCache) -> None:
    cache.delete(cache_key)


def _cache_key(name: object) -> str:
    """Returns a key that names our database, since shops may share a cache and each has a user 1."""
    database = our_connection().settings_dict
    return f"recommender:forget:{fingerprint(database['HOST'], database['PORT'], database['NAME'])}:{name}"
