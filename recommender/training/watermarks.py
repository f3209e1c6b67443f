"""Keeps track of which rows of a table a model has taken in, so that a refresh reads each row once.

The highest id is not enough. A database gives a row its id when it is inserted, but shows it when its
transaction commits, so an order in a slow checkout appears after rows with higher ids. A watermark
therefore also lists the ids below it that were absent, and later refreshes look at those again.
A new guest's row is treated as absent until their cookie has come back, since it counts only then.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from time import time
from typing import NamedTuple, Self

import numpy as np
from django.db.models import Max, Model, Q
from django.utils import timezone

from recommender.core.db import batched, plain_rows
from recommender.identity.counting import needs_no_confirmation

# Most gaps are rows that were deleted or rolled back, and never fill. These limits keep their cost small.
# A row that commits beyond them is taken in by the next training.
_WATCH_SECONDS = 3600
_MAX_GAPS = 10_000
_SEARCHED_IDS = 200_000  # only this many of the newest ids are searched for gaps

_GAPS_PER_QUERY = 200


class Gap(NamedTuple):
    """A range of ids, both ends included, that held no row at the Unix time `noticed`."""

    first: int
    last: int
    noticed: int


@dataclass(frozen=True)
class IdWatermark:
    """Stands for all rows up to `last_id`, except those in `gaps`, which are in ascending order."""

    last_id: int = 0
    gaps: tuple[Gap, ...] = ()

    @classmethod
    def from_stored(cls, last_id: int, gaps: Iterable[Sequence[int]]) -> Self:
        return cls(last_id, tuple(Gap(*gap) for gap in gaps))

    def in_gaps(self, ids: Sequence[int]) -> np.ndarray:
        """Returns for each id whether it lies in a gap."""
        firsts = np.array([gap.first for gap in self.gaps], np.int64)
        lasts = np.array([gap.last for gap in self.gaps], np.int64)
        # An id is in a gap if more gaps have begun at it than have ended before it.
        return np.searchsorted(firsts, ids, side="right") > np.searchsorted(lasts, ids, side="left")


@dataclass(frozen=True)
class NewRows:
    """The rows that `after` stands for and `before` does not."""

    before: IdWatermark
    after: IdWatermark
    late_ids: tuple[int, ...]  # of the rows that have appeared in the gaps of `before`

    def exist(self) -> bool:
        return self.after.last_id > self.before.last_id or bool(self.late_ids)


def find_new_rows(model: type[Model], before: IdWatermark) -> NewRows:
    """Returns the rows that have been committed since the watermark was set."""
    now = int(time())
    rows = model._default_manager.order_by("pk")
    last_id = max(rows.aggregate(last=Max("pk"))["last"] or 0, before.last_id)
    is_old = Q(time__lt=timezone.now() - timedelta(seconds=_WATCH_SECONDS))
    rows = rows.filter(is_old | needs_no_confirmation(model))

    late_ids: list[int] = []
    for some_gaps in batched(before.gaps, _GAPS_PER_QUERY):
        in_gaps = Q()
        for gap in some_gaps:
            in_gaps |= Q(pk__range=(gap.first, gap.last))
        late_ids += rows.filter(in_gaps).values_list("pk", flat=True)

    gaps = []
    late = np.array(late_ids, np.int64)
    for gap in before.gaps:
        if now < gap.noticed + _WATCH_SECONDS:
            start, stop = np.searchsorted(late, [gap.first, gap.last + 1])
            gaps += _split(gap, late[start:stop].tolist())

    newest = Gap(max(before.last_id, last_id - _SEARCHED_IDS) + 1, last_id, now)
    if newest.first <= newest.last:
        present = plain_rows(rows.filter(pk__range=(newest.first, newest.last)).values_list("pk"))
        gaps += _split(newest, [pk for (pk,) in present])

    return NewRows(before, IdWatermark(last_id, tuple(gaps[-_MAX_GAPS:])), tuple(late_ids))


def _split(gap: Gap, present_ids: list[int]) -> list[Gap]:
    """Returns what is left of a gap without these ids, which lie in it in ascending order."""
    parts = []
    first = gap.first
    for present in [*present_ids, gap.last + 1]:
        if present > first:
            parts.append(Gap(first, present - 1, gap.noticed))
        first = present + 1
    return parts
