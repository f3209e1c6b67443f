"""Keeps long histories in a worker's memory, so that a customer's next page reads only their newest events.

Nothing is used on trust. Each read brings the number of the person's events, the sum of their ids, and the
same sum for `EventEdit`. Any process that adds, deletes, moves or refunds an event changes one of these,
and the history is then read whole.
"""

from collections import OrderedDict
from dataclasses import dataclass, field, replace
from threading import Lock
from time import monotonic
from typing import Self
from uuid import UUID

from recommender.core import config_cache
from recommender.core.runtime import worker
from recommender.engine.data import Floats
from recommender.engine.terms import LONGEST_HISTORY
from recommender.serving.history_table import PK, ProductNumbers, with_newest

# These are read every time, which brings in the reading times of the latest views with no `EventEdit`.
# The reading time of an older view arrives when the history expires.
NEWEST_EVENTS = 20

_MIN_EVENTS = 2 * NEWEST_EVENTS  # a shorter history costs no more to read whole
_MAX_SIZE = 100_000  # events and product keys of all people together, at about 100 bytes each
_MAX_SECONDS = 600


@dataclass(frozen=True, eq=False)
class CachedEvents:
    table: Floats  # as `history_table` describes it
    numbers: ProductNumbers
    edits: float  # the sum of the ids of the person's `EventEdit` rows
    read_at: float = field(default_factory=monotonic)  # when they were last read whole

    @property
    def event_count(self) -> int:
        return len(self.table[PK])

    @property
    def size(self) -> int:
        """The events and the product keys that it holds. The keys include those of ratings."""
        return self.event_count + len(self.numbers.keys)

    @property
    def is_expired(self) -> bool:
        return monotonic() > self.read_at + _MAX_SECONDS

    def matches(self, event_count: int, id_sum: float, edits: float) -> bool:
        """Whether these are still the person's events, by the database's checksums."""
        return (self.event_count, self.table[PK].sum(), self.edits) == (event_count, id_sum, edits)

    def ending_with(self, newest: list[tuple]) -> Self:
        """Returns the events with these rows in place of all from the oldest of them on."""
        table = with_newest(self.table, self.numbers.table_of(newest))
        return replace(self, table=table[:, -LONGEST_HISTORY:])


class HistoryCache:
    """Drops the least recently used people first, and everyone when the revision changes, as on erasure."""

    def __init__(self) -> None:
        self._by_person: OrderedDict[str, CachedEvents] = OrderedDict()
        self._size = 0
        self._revision: UUID | None = None
        self._lock = Lock()

    def take(self, person: str) -> CachedEvents | None:
        """Removes and returns a person's events. The caller checks them, and keeps what is current."""
        revision = config_cache.preferences().revision
        with self._lock:
            if revision != self._revision:
                self._by_person.clear()
                self._size = 0
                self._revision = revision
            self._drop_expired()
            events = self._remove(person)
        return None if events is None or events.is_expired else events

    def keep(self, person: str, events: CachedEvents) -> None:
        if events.event_count < _MIN_EVENTS:
            return
        with self._lock:
            self._remove(person)  # another thread may have read them meanwhile
            self._by_person[person] = events
            self._size += events.size
            while self._size > _MAX_SIZE:
                self._remove(next(iter(self._by_person)))

    def _drop_expired(self) -> None:
        while self._by_person:
            person, least_recently_used = next(iter(self._by_person.items()))
            if not least_recently_used.is_expired:
                return
            self._remove(person)

    def _remove(self, person: str) -> CachedEvents | None:
        events = self._by_person.pop(person, None)
        if events is not None:
            self._size -= events.size
        return events


history_cache = worker.state(HistoryCache)
