"""What a test could find, from the traffic that its placements had lately."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import F, Min, Value
from django.utils import timezone

from recommender.engine.statistics import detectable_lift, people_needed
from recommender.engine.terms import Kind
from recommender.experiments.analysis import shares_of, visitor_noise
from recommender.experiments.facts import Facts, Timeline, clicks_in, first_clicks, orders_of
from recommender.experiments.metrics import Meter
from recommender.identity.counting import counted
from recommender.models import Event, Experiment, Impression

_HISTORY = timedelta(days=28)
_FEWEST_SIGNS = 10  # buyers or clickers: with fewer, their rate is a guess


@dataclass(frozen=True)
class Plan:
    days: float  # of traffic that it rests on
    daily_visitors: float
    conversion: float
    noise: float
    shares: list[int]

    def lift_after(self, days: float) -> float:
        """The smallest that the test would show four times in five."""
        return detectable_lift(self.noise, self.daily_visitors * days, self.shares)

    def visitors_for(self, lift: float, *, one_look: bool = False) -> float:
        return people_needed(self.noise, lift, self.shares, one_look=one_look)

    def days_for(self, lift: float) -> float:
        return self.visitors_for(lift) / self.daily_visitors


def plan(experiment: Experiment) -> Plan | None:
    """None where the shop has had too little traffic to say."""
    arms, facts = list(experiment.arms.all()), _recent([one.slug for one in experiment.placements.all()])
    if facts is None or len(arms) < 2:
        return None
    meter, visitors = Meter(facts, facts.orders.currencies()[0]), int(facts.visitors.sum())
    buyers, noise = meter.purchases(before=False)[0].buyers, visitor_noise(experiment, meter)
    if (facts.clickers.sum() if experiment.goes_by_clicks else buyers) < _FEWEST_SIGNS or np.isinf(noise):
        return None
    days = max((facts.timeline.end - facts.timeline.start) / timedelta(days=1), 1)
    return Plan(days, visitors / days, buyers / visitors, noise, shares_of(experiment, arms))


def _recent(placements: list[str]) -> Facts | None:
    """As if a test with one arm had been running. Where no widget was served yet, product views stand in."""
    now = timezone.now()
    served: Any = counted(Impression.objects.filter(placement__in=placements, time__gte=now - _HISTORY))
    if not served.exists():
        served = counted(Event.objects.filter(kind=Kind.VIEW.value, time__gte=now - _HISTORY))
    if not (start := served.aggregate(first=Min("time"))["first"]):
        return None
    timeline = Timeline(start, now)
    # Who was a guest at the time is no longer known, so the plan counts on no help from earlier purchases.
    people = served.values(who=F("person")).annotate(
        side=Value(0), since=Min("time"), guest=Value(1), first_look=Value(0)
    )
    return Facts(
        timeline,
        timeline.tally([(0, 0, served.values("person").distinct().count())], 1),
        timeline.tally(first_clicks(people, clicks_in(timeline, placements), timeline), 1),
        orders_of(people, timeline),
    )
