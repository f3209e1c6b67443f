"""Takes back the wishes that a shop reports as removed.

A removed wish is marked as a returned purchase is: its whole quantity is `refunded`. A report is an unsaved
wish that is marked already, so that it takes the same way to the database as any other row.
"""

from collections.abc import Iterable

from django.db.models import F

from recommender.engine.terms import Kind
from recommender.models import Event, EventEdit
from recommender.models.events import is_kind


def is_removed_wish(event: Event) -> bool:
    return event.kind == Kind.WISHLIST and event.refunded > 0


def save_removed_wishes(reports: Iterable[Event]) -> None:
    """Marks each person's earlier wishes for the product. If none was tracked, the report is stored."""
    for report in reports:
        wishes = Event.objects.filter(
            is_kind(Kind.WISHLIST.value), person=report.person, product=report.product, time__lte=report.time
        )
        if wishes.update(refunded=F("quantity")):
            EventEdit.record([report])
        else:
            Event.objects.bulk_create([report], ignore_conflicts=True)
