"""One view may be reported by the middleware, by the script and by the shop. It is stored once.

The middleware's insert is a product page's only query, so it is the others that give way.
"""

from datetime import timedelta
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
    """Of one request's rows."""
    first: dict[object, Model] = {}
    for row in rows:
        first.setdefault((row.person, row.product) if is_view(row) else id(row), row)
    return list(first.values())


def is_just_now(viewed: float) -> bool:
    """Whether a stored view of this Unix time is the one that the script reports now."""
    return viewed >= epoch(timezone.now() - _SAME_VIEW)


def marked(row: Any) -> Model:
    """Gives a view a fingerprint, where its twin from the other route may be written at the same moment."""
    if is_view(row):
        moment = row.time.timestamp() // _SAME_VIEW.total_seconds()
        row.fingerprint = fingerprint("view", row.person, row.product, moment)
    return row


def is_stored(view: Event) -> bool:
    """For a view that had to wait, so that the script could not see it and reported the page as well."""
    around = view.time - _SAME_VIEW, view.time + _SAME_VIEW
    views = Event.objects.filter(is_kind(Kind.VIEW.value), person=view.person, product=view.product)
    return views.filter(time__range=around).exists()
