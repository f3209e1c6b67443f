"""Power analysis for a draft test, from its placements' recent traffic."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import F, Min, Value
from django.utils import timezone

from recommender.engine.statistics import detectable_lift, people_needed
from recommender.engine.terms import Kind
from recommender.experiments.analysis import shares_of, visitor_noise
from recommender.experiments.metrics import MetricCalculator
from recommender.experiments.observations import Observations, Timeline, clicks_in, first_clicks, orders_of
from recommender.identity.counting import counted
from recommender.models import Event, Experiment, ServedPage

_HISTORY = timedelta(days=28)
_MIN_CONVERSIONS = 10  # buyers or clickers: with fewer, their rate is a guess


@dataclass(frozen=True)
class Plan:
    days: float  # of traffic that it rests on
    daily_visitors: float
    conversion: float
    noise: float
    shares: list[int]

    def lift_after(self, days: float) -> float:
        """Returns the minimum detectable lift after so many days, at 80% power."""
        return detectable_lift(self.noise, self.daily_visitors * days, self.shares)

    def visitors_for(self, lift: float, *, one_look: bool = False) -> float:
        return people_needed(self.noise, lift, self.shares, one_look=one_look)

    def days_for(self, lift: float) -> float:
        return self.visitors_for(lift) / self.daily_visitors


def plan(experiment: Experiment) -> Plan | None:
    """Returns the plan for a draft, or None where the shop has had too little traffic to say."""
    arms = list(experiment.arms.all())
    observations = _recent_traffic([placement.slug for placement in experiment.placements.all()])
    if observations is None or len(arms) < 2:
        return None

    calculator = MetricCalculator(observations, observations.orders.currencies()[0])
    buyers = calculator.purchases(before=False)[0].buyers
    conversions = observations.clickers.sum() if experiment.goes_by_clicks else buyers
    noise = visitor_noise(experiment, calculator)
    if conversions < _MIN_CONVERSIONS or np.isinf(noise):
        return None

    visitors = int(observations.visitors.sum())
    timeline = observations.timeline
    days = max((timeline.end - timeline.start) / timedelta(days=1), 1)
    return Plan(days, visitors / days, buyers / visitors, noise, shares_of(experiment, arms))


def _recent_traffic(placements: list[str]) -> Observations | None:
    """Returns what a test with one arm would have observed. With no impressions yet, views stand in."""
    now = timezone.now()
    visits: Any = counted(ServedPage.objects.since(now - _HISTORY).showing(placements))
    if not visits.exists():
        visits = counted(Event.objects.filter(kind=Kind.VIEW.value, time__gte=now - _HISTORY))
    start = visits.aggregate(first=Min("time"))["first"]
    if start is None:
        return None

    timeline = Timeline(start, now)
    # Who was a guest at the time is no longer known. Taking all for guests assumes no gain from CUPED.
    participants = visits.values(person_key=F("person")).annotate(
        arm_position=Value(0), enrolled_at=Min("time"), was_guest=Value(1), first_look=Value(0)
    )
    visitor_count = visits.values("person").distinct().count()
    clickers = first_clicks(participants, clicks_in(timeline, placements), timeline)
    return Observations(
        timeline,
        visitors=timeline.tally([(0, 0, visitor_count)], arms=1),
        clickers=timeline.tally(clickers, arms=1),
        orders=orders_of(participants, timeline),
    )
