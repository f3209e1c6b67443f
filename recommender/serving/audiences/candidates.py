"""The people who may be in an audience, before anyone is left out."""

from collections.abc import Iterator
from typing import NamedTuple

from django.utils.translation import gettext_noop as _

from recommender.engine.terms import Kind
from recommender.identity.counting import counted
from recommender.models import Event
from recommender.models.events import HAS_NET_QUANTITY

_RECENT_LINES = 100_000


class Candidate(NamedTuple):
    person: str
    score: float
    reason: str  # not translated yet


class Ranking(NamedTuple):
    candidates: Iterator[Candidate]  # best first
    excludes_owners: bool  # whether those who have the product would not buy it again


def recent_buyers(after_event: int) -> Iterator[Candidate]:
    """Yields the buyers of the latest order lines that were stored after this event, the latest first."""
    lines = Event.objects.filter(HAS_NET_QUANTITY, kind=Kind.PURCHASE.value, pk__gt=after_event)
    people = counted(lines, cached=True).order_by("-time", "-pk").values_list("person", flat=True)
    for person in dict.fromkeys(people[:_RECENT_LINES]):
        yield Candidate(person, 0.0, _("Has bought recently"))
