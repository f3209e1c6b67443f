"""People to forget once our tables are back.

Each is noted twice: on this machine's disk, which outlasts the process, and in Django's cache,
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
from recommender.models.base import fingerprint
from recommender.privacy.erasure import erase
from recommender.privacy.holdings import Person


def add(person: Person) -> None:
    for use in (_on_disk, with_timeout):
        use(partial(_note, person))


def forget_all() -> int:
    """A note is removed only once its person is forgotten."""
    people: set[str] = set()
    for use in (_on_disk, with_timeout):
        for key, note in (use(_notes) or {}).items():
            if (person := Person(*note)).key not in people:
                erase(person)
                people.add(person.key)
            use(partial(_remove, key))
    return len(people)


def _on_disk(call: Callable[[BaseCache], Any]) -> Any:
    from recommender.store import cache  # loads numpy

    with log_errors("use the notes of whom to forget"):
        options = {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 10**9}}
        return call(FileBasedCache(str(cache.path("to-forget")), options))
    return None


def _note(person: Person, cache: BaseCache) -> None:
    """A cache cannot list its keys, so the notes are numbered."""
    counter = _key("count")
    cache.add(counter, 0, None)
    for _ in range(10):  # on disk, two processes may draw one number
        if cache.add(_key(cache.incr(counter)), tuple(person), None):
            break
    cache.touch(counter, None)


def _notes(cache: BaseCache) -> dict[str, Any]:
    return cache.get_many([_key(number + 1) for number in range(cache.get(_key("count"), 0))])


def _remove(key: str, cache: BaseCache) -> None:
    cache.delete(key)


def _key(name: object) -> str:
    """Shops may share a folder or a cache, and each has a user 1."""
    database = our_connection().settings_dict
    return f"recommender:forget:{fingerprint(database['HOST'], database['PORT'], database['NAME'])}:{name}"
