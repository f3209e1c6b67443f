"""One view may be reported by the middleware, by the script and by the shop. It is stored once.

The middleware's insert is a product page's only query, so it is the others that give way.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Model
from django.utils import timezone

from recommender.core.db import epoch
from recommender.engine.terms import Kind
from recommender.models import Event
from recommender.models.base import fingerprint
from recommender.models.events import is_kind

_SAME_VIEW = timedelta(seconds=30)


def is_view(row: Model) -> bool:
    return isinstance(row, Event) and row.kind == Kind.VIEW


def each_view_once(rows: list[Any]) -> list[Model]:
    """Returns one request's rows without repeated views, and without any row that was posted twice."""
    first: dict[object, Model] = {}
    for row in rows:
        first.setdefault((row.person, row.product) if is_view(row) else id(row), row)
    return list(first.values())


def is_just_now(viewed: float) -> bool:
    """Whether a stored view of this Unix time is the one that the script reports now."""
    return viewed >= epoch(timezone.now() - _SAME_VIEW)


def with_script_fingerprint(row: Any) -> Model:
    """Gives a view that the script reports a fingerprint, so that two such reports are stored once."""
    if is_view(row):
        row.fingerprint = _script_fingerprint(row, row.time)
    return row


def is_stored(view: Event) -> bool:
    """Whether a view from the backlog was stored by the other route. The script could not see it waiting."""
    start, end = view.time - _SAME_VIEW, view.time + _SAME_VIEW
    nearby = Event.objects.filter(
        is_kind(Kind.VIEW.value), person=view.person, product=view.product, time__range=(start, end)
    )
    if is_view_from_script(view):
        return nearby.exists()
    # Two views from the middleware are two page loads, however close together.
    from_script = [_script_fingerprint(view, time) for time in (start, view.time, end)]
    return nearby.filter(fingerprint__in=from_script).exists()


def is_view_from_script(row: Any) -> bool:
    return is_view(row) and row.fingerprint == _script_fingerprint(row, row.time)


def _script_fingerprint(view: Event, time: datetime) -> int:
    period = time.timestamp() // _SAME_VIEW.total_seconds()
    return fingerprint("view", view.person, view.product, period)
