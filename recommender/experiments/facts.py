"""What a test's people did, read from the database. Those who bought nothing are only counted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import Any, Self

import numpy as np
from django.db.models import Case, Count, F, FloatField, QuerySet, When
from django.db.models.functions import Cast, Floor
from numpy.typing import NDArray

from recommender.catalog import get_catalog
from recommender.core.db import Epoch, epoch, our_connection, plain_rows
from recommender.engine.terms import Kind
from recommender.experiments.figures import DAYS_BEFORE
from recommender.identity.counting import counted
from recommender.models import Click, Event, Experiment, Interleaving

Counts = NDArray[np.int64]  # by arm and look

_MOST_LOOKS = 60
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Timeline:
    """A period cut into looks: days as a rule, finer for a young test and coarser for an old one."""

    start: datetime
    end: datetime

    @property
    def step(self) -> timedelta:
        span = max(self.end - self.start, timedelta(seconds=24))
        return span / 24 if span < 3 * _DAY else _DAY * ceil(span / _DAY / _MOST_LOOKS)

    @property
    def looks(self) -> list[datetime]:
        whole = ceil(round((self.end - self.start) / self.step, 3))
        return [*(self.start + self.step * number for number in range(1, whole)), self.end]

    def look_of(self, time: Any) -> Floor:
        """In SQL: the first look that includes a time. It is negative before the start."""
        return Floor((Epoch(time) - epoch(self.start)) / self.step.total_seconds(), output_field=FloatField())

    def tally(self, rows: Sequence[tuple], arms: int) -> Counts:
        """Adds up rows of arm, look and count."""
        counts = np.zeros((arms, len(self.looks)), np.int64)
        for arm, look, count in rows:
            counts[arm, min(max(int(look), 0), counts.shape[1] - 1)] += count
        return counts


@dataclass(frozen=True, eq=False)
class Orders:
    """One entry for each order, net of refunds."""

    buyer: NDArray[np.int64]  # numbered from 0
    arm: NDArray[np.int64]
    enrolled: NDArray[np.int64]  # the buyer's first look
    as_guest: NDArray[np.bool_]
    look: NDArray[np.int64]  # negative before the test
    revenue: NDArray[np.float64]
    items: NDArray[np.float64]
    currency: NDArray[np.str_]

    @classmethod
    def of(cls, rows: Sequence[tuple]) -> Self:
        """Each row holds the fields in their order, with any key for the buyer."""
        buyers, *columns = zip(*rows, strict=True) if rows else [()] * 8
        numbers: dict[object, int] = {}
        numbered = [numbers.setdefault(buyer, len(numbers)) for buyer in buyers]
        kinds = np.int64, np.int64, np.int64, bool, np.int64, np.float64, np.float64, str
        *arrays, currency = (np.array(*pair) for pair in zip([numbered, *columns], kinds, strict=True))
        return cls(*arrays, np.where(currency == "", get_catalog().currency.upper(), currency))  # type: ignore[call-arg]

    def currencies(self) -> list[str]:
        """The shop's own first, and then the most used."""
        used, own = Counter(self.currency.tolist()), get_catalog().currency.upper()
        return sorted(used, key=lambda one: (one != own, -used[one], one)) or [own]


@dataclass(frozen=True, eq=False)
class Facts:
    timeline: Timeline
    visitors: Counts
    clickers: Counts  # by first click; in an interleaved test, by the arm that they clicked more
    orders: Orders
    crossed: int = 0
    met_fallback: int = 0


def gather(experiment: Experiment, clickers: list[list[int]] | None = None) -> Facts:
    """`clickers` stands in for the clicks, which may have been pruned since they were counted."""
    timeline, arms = Timeline(*experiment.period()), experiment.arms.count()
    enrolments = counted(experiment.enrolments.filter(time__lte=timeline.end))
    people = enrolments.values(who=F("person"), side=F("arm"), since=F("time"), guest=F("as_guest"))
    people = people.annotate(first_look=timeline.look_of("time"))
    by_look = enrolments.annotate(look=timeline.look_of("time"))
    groups = plain_rows(
        by_look.values_list("arm", "look", "crossed", "met_fallback").annotate(count=Count("*"))
    )
    clicks = clicks_in(timeline, [one.slug for one in experiment.placements.all()])
    if clickers is not None:
        clicker_counts = np.array(clickers)
    elif experiment.is_interleaved:
        clicker_counts = timeline.tally(_votes(experiment, clicks, timeline), arms)
    else:
        clicker_counts = timeline.tally(first_clicks(people, clicks, timeline), arms)
    return Facts(
        timeline,
        timeline.tally([(arm, look, count) for arm, look, _, _, count in groups], arms),
        clicker_counts,
        Orders.of([]) if experiment.is_interleaved else orders_of(people, timeline),
        crossed=sum(count for _, _, crossed, _, count in groups if crossed),
        met_fallback=sum(count for _, _, _, met_fallback, count in groups if met_fallback),
    )


def orders_of(people: QuerySet, timeline: Timeline) -> Orders:
    """Those since each person's enrolment, and those of the days before the start.

    `people` has the columns who, side, since, guest and first_look.
    """
    kept = Cast(F("quantity") - F("refunded"), FloatField())
    period = timeline.start - timedelta(days=DAYS_BEFORE), timeline.end
    lines = Event.objects.filter(kind=Kind.PURCHASE.value, time__range=period, quantity__gt=F("refunded"))
    columns = lines.values(
        who=F("person"),
        placed=F("time"),
        look=timeline.look_of("time"),
        revenue=kept * Cast("price", FloatField()),
        items=kept,
        money=F("currency"),
        sale=F("order"),
        moment=Case(When(order=None, then="time")),  # lines with no number are one order if they share it
    )
    sql = (
        "SELECT a.who, MIN(a.side), MIN(a.first_look), a.guest, MIN(b.look), COALESCE(SUM(b.revenue), 0),"
        " SUM(b.items), b.money FROM ({}) a JOIN ({}) b ON a.who = b.who"
        " WHERE b.placed >= a.since OR b.look < 0 GROUP BY a.who, a.guest, b.money, b.sale, b.moment"
    )
    return Orders.of(_joined(sql, people, columns))


def clicks_in(timeline: Timeline, placements: Sequence[str]) -> QuerySet:
    # With no placement, Django would write no SQL at all.
    return Click.objects.filter(placement__in=placements or [""], time__range=(timeline.start, timeline.end))


def first_clicks(people: QuerySet, clicks: QuerySet, timeline: Timeline) -> Sequence[tuple]:
    """Rows of arm, look and count."""
    sql = (
        "SELECT side, look, COUNT(*) FROM (SELECT a.side, MIN(b.look) AS look FROM ({}) a JOIN ({}) b"
        " ON a.who = b.who WHERE b.clicked >= a.since GROUP BY a.who, a.side) c GROUP BY side, look"
    )
    return _joined(
        sql, people, clicks.values(who=F("person"), clicked=F("time"), look=timeline.look_of("time"))
    )


def _votes(experiment: Experiment, clicks: QuerySet, timeline: Timeline) -> list[tuple]:
    """Each person has one vote, for the arm whose products they have clicked more. It may move."""
    sql = (
        "SELECT b.who, SUBSTR(a.teams, b.slot + 1, 1), b.look FROM ({}) a JOIN ({}) b"
        " ON a.served = b.served JOIN ({}) c ON c.who = b.who ORDER BY b.look"
    )
    lists = experiment.interleavings.values("teams", served=F("impression"))
    clicks = clicks.values(
        who=F("person"), served=F("impression"), slot=F("position"), look=timeline.look_of("time")
    )
    leads, changes = Counter[str](), []
    people = counted(experiment.enrolments.all()).values(who=F("person"))
    for person, team, look in _joined(sql, lists, clicks, people):
        if team != Interleaving.NOBODY:
            before = leads[person]
            leads[person] = lead = before + (1 if team == "1" else -1)
            changes += [(0, look, (lead < 0) - (before < 0)), (1, look, (lead > 0) - (before > 0))]
    return changes


def _joined(sql: str, *parts: QuerySet) -> Sequence[tuple]:
    """Our tables share keys but no relations, so the ORM writes the parts and cannot write the join."""
    connection = our_connection()
    texts, values = zip(
        *(one.query.get_compiler(connection=connection).as_sql() for one in parts), strict=True
    )
    with connection.cursor() as cursor:
        cursor.execute(sql.format(*texts), [value for part in values for value in part])
        return cursor.fetchall()
