"""Notes that a placement is asked for, so that the admin can tell which ones no page uses.

It costs a page a look-up in memory, and a worker at most one UPDATE a day for each placement.
"""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from django.db.models import Model
from django.utils import timezone

from recommender.core.db import db_timeout
from recommender.core.runtime import worker
from recommender.models import Placement
from recommender.tracking import outbox

_PRECISION = timedelta(days=1)


def note_use(placements: Iterable[Placement]) -> None:
    for placement in placements:
        if placement.last_used is None or placement.last_used < timezone.now() - _PRECISION:
            _post_once(placement.pk)


@worker.memoize(None, seconds=_PRECISION.total_seconds())
def _post_once(pk: int) -> None:
    """Memoized, since the worker's cached placement keeps its old `last_used`."""
    outbox.post(partial(_write, pk))


def _write(pk: int) -> list[Model]:
    with db_timeout():
        Placement.objects.filter(pk=pk).update(last_used=timezone.now())
    return []
