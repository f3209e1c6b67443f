"""Reads what a test's participants did. Orders are read one by one; visitors and clicks are only counted."""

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
from recommender.core.django_internals import compile_query
from recommender.engine.terms import Kind
from recommender.experiments.figures import DAYS_BEFORE
from recommender.identity.counting import counted
from recommender.models import Click, Event, Experiment, Fee, Interleaving
from recommender.models.events import HAS_NET_QUANTITY, NET_QUANTITY

Counts = NDArray[np.int64]  # by arm and look

_MAX_LOOKS = 60
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Timeline:
    """A test's period, cut into looks: the times at which its interim results are computed.

    They are a day apart as a rule, closer for a young test and farther for an old one.
    """

    start: datetime
    end: datetime

    @property
    def step(self) -> timedelta:
        span = max(self.end - self.start, timedelta(seconds=24))
        if span < 3 * _DAY:
            return span / 24
        return _DAY * ceil(span / _DAY / _MAX_LOOKS)

    @property
    def looks(self) -> list[datetime]:
        count = ceil(round((self.end - self.start) / self.step, 3))
        interim = [self.start + self.step * number for number in range(1, count)]
        return [*interim, self.end]

    def look_of(self, time: Any) -> Floor:
        """Returns SQL for the number of the first look that includes a time: negative before the start."""
        return Floor((Epoch(time) - epoch(self.start)) / self.step.total_seconds(), output_field=FloatField())

    def tally(self, rows: Sequence[tuple], arms: int) -> Counts:
        """Sums rows of (arm, look, count) into an array of shape (arms, looks)."""
        counts = np.zeros((arms, len(self.looks)), np.int64)
        for arm, look, count in rows:
            counts[arm, min(max(int(look), 0), counts.shape[1] - 1)] += count
        return counts


@dataclass(frozen=True, eq=False)
class Orders:
    """The participants' orders, net of refunds. Each array has one entry for each order."""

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
        """Builds the arrays from rows that hold the fields in their order, with any key for the buyer."""
        columns = list(zip(*rows, strict=True)) or [()] * 8
        buyers, arms, enrolled, as_guest, looks, revenue, items, currencies = columns
        buyer_numbers = {buyer: number for number, buyer in enumerate(dict.fromkeys(buyers))}
        shop_currency = get_catalog().currency.upper()
        return cls(
            buyer=np.array([buyer_numbers[buyer] for buyer in buyers], np.int64),
            arm=np.array(arms, np.int64),
            enrolled=np.array(enrolled, np.int64),
            as_guest=np.array(as_guest, bool),
            look=np.array(looks, np.int64),
            revenue=np.array(revenue, np.float64),
            items=np.array(items, np.float64),
            currency=np.array([currency or shop_currency for currency in currencies], str),
        )

    def currencies(self) -> list[str]:
        """Returns those in use, with the shop's own first and then the most used. There is at least one."""
        uses = Counter(self.currency.tolist())
        shop_currency = get_catalog().currency.upper()
        if not uses:
            return [shop_currency]
        return sorted(uses, key=lambda currency: (currency != shop_currency, -uses[currency], currency))


@dataclass(frozen=True, eq=False)
class Observations:
    """All that a test's report is computed from."""

    timeline: Timeline
    visitors: Counts
    clickers: Counts  # by first click; in an interleaved test, by the arm that they clicked more
    orders: Orders
    crossed: int = 0
    met_fallback: int = 0


def read_observations(experiment: Experiment, stored_clickers: list[list[int]] | None = None) -> Observations:
    """Reads a test's observations. `stored_clickers` stands in for clicks that may have been pruned."""
    timeline = Timeline(*experiment.period())
    arm_count = experiment.arms.count()
    enrolments = counted(experiment.enrolments.filter(time__lte=timeline.end))
    participants = enrolments.values(
        person_key=F("person"),
        arm_position=F("arm"),
        enrolled_at=F("time"),
        was_guest=F("as_guest"),
        first_look=timeline.look_of("time"),
    )

    by_look = enrolments.annotate(look=timeline.look_of("time"))
    groups = by_look.values_list("arm", "look", "crossed", "met_fallback").annotate(count=Count("*"))
    visitors = []
    crossed = met_fallback = 0
    for arm, look, has_crossed, has_met_fallback, count in plain_rows(groups):
        visitors.append((arm, look, count))
        if has_crossed:
            crossed += count
        if has_met_fallback:
            met_fallback += count

    clicks = clicks_in(timeline, [placement.slug for placement in experiment.placements.all()])
    if stored_clickers is not None:
        clickers = np.array(stored_clickers)
    elif experiment.is_interleaved:
        clickers = timeline.tally(_vote_changes(experiment, clicks, timeline), arm_count)
    else:
        clickers = timeline.tally(first_clicks(participants, clicks, timeline), arm_count)

    orders = Orders.of([]) if experiment.is_interleaved else orders_of(participants, timeline)
    return Observations(
        timeline, timeline.tally(visitors, arm_count), clickers, orders, crossed, met_fallback
    )


def orders_of(participants: QuerySet, timeline: Timeline) -> Orders:
    """Returns each participant's orders since their enrolment, and those of the days before the test.

    `participants` has the columns person_key, arm_position, enrolled_at, was_guest and first_look.
    """
    period = timeline.start - timedelta(days=DAYS_BEFORE), timeline.end
    purchases = Event.objects.filter(HAS_NET_QUANTITY, kind=Kind.PURCHASE.value, time__range=period)
    lines = purchases.exclude(product__in=Fee.keys()).values(
        person_key=F("person"),
        placed_at=F("time"),
        look=timeline.look_of("time"),
        revenue=NET_QUANTITY * Cast("price", FloatField()),
        items=NET_QUANTITY,
        currency_code=F("currency"),
        order_number=F("order"),
        # Lines with no order number are one order if they have the same time.
        unnumbered_at=Case(When(order=None, then="time")),
    )
    sql = """
        SELECT people.person_key, MIN(people.arm_position), MIN(people.first_look), people.was_guest,
            MIN(sold.look), COALESCE(SUM(sold.revenue), 0), SUM(sold.items), sold.currency_code
        FROM ({}) people JOIN ({}) sold ON people.person_key = sold.person_key
        WHERE sold.placed_at >= people.enrolled_at OR sold.look < 0
        GROUP BY people.person_key, people.was_guest, sold.currency_code,
            sold.order_number, sold.unnumbered_at
    """
    return Orders.of(_joined(sql, participants, lines))


def clicks_in(timeline: Timeline, placements: Sequence[str]) -> QuerySet:
    # For an empty list Django would compile no SQL, which `_joined` needs.
    return Click.objects.filter(placement__in=placements or [""], time__range=(timeline.start, timeline.end))


def first_clicks(participants: QuerySet, clicks: QuerySet, timeline: Timeline) -> Sequence[tuple]:
    """Returns rows of (arm, look, number of participants whose first click fell in that look)."""
    clicks = clicks.values(person_key=F("person"), clicked_at=F("time"), look=timeline.look_of("time"))
    sql = """
        SELECT arm_position, look, COUNT(*) FROM (
            SELECT people.arm_position, MIN(clicks.look) AS look
            FROM ({}) people JOIN ({}) clicks ON people.person_key = clicks.person_key
            WHERE clicks.clicked_at >= people.enrolled_at
            GROUP BY people.person_key, people.arm_position
        ) clickers GROUP BY arm_position, look
    """
    return _joined(sql, participants, clicks)


def _vote_changes(experiment: Experiment, clicks: QuerySet, timeline: Timeline) -> list[tuple]:
    """Returns rows of (arm, look, change in its votes), for an interleaved test.

    Each person has one vote, for the arm whose products they have clicked more. A click may move it.
    """
    lists = experiment.interleavings.values("teams", list_id=F("impression"))
    clicks = clicks.values(
        person_key=F("person"), list_id=F("impression"), slot=F("position"), look=timeline.look_of("time")
    )
    participants = counted(experiment.enrolments.all()).values(person_key=F("person"))
    sql = """
        SELECT clicks.person_key, SUBSTR(lists.teams, clicks.slot + 1, 1), clicks.look
        FROM ({}) lists
        JOIN ({}) clicks ON lists.list_id = clicks.list_id
        JOIN ({}) people ON people.person_key = clicks.person_key
        ORDER BY clicks.look
    """
    leads = Counter[str]()  # by person: their clicks for arm 1, less those for arm 0
    changes = []
    for person, team, look in _joined(sql, lists, clicks, participants):
        if team == Interleaving.NOBODY:
            continue
        before = leads[person]
        after = before + 1 if team == "1" else before - 1
        leads[person] = after
        changes.append((0, look, (after < 0) - (before < 0)))
        changes.append((1, look, (after > 0) - (before > 0)))
    return changes


def _joined(sql: str, *subqueries: QuerySet) -> Sequence[tuple]:
    """Runs SQL with a queryset in place of each `{}`.

    Our tables share keys but have no foreign keys, so the ORM can write the parts and not the join.
    """
    connection = our_connection()
    statements = []
    parameters: list[Any] = []
    for subquery in subqueries:
        statement, values = compile_query(subquery, connection)
        statements.append(statement)
        parameters += values
    with connection.cursor() as cursor:
        cursor.execute(sql.format(*statements), parameters)
        return cursor.fetchall()
