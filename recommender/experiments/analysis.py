"""From a test's facts to its report."""

from collections.abc import Sequence
from math import inf

from recommender.engine.lift import Lift
from recommender.engine.statistics import (
    Sample,
    is_mismatched,
    noise_of,
    people_needed,
    preference,
    sequential_lifts,
)
from recommender.experiments.facts import Facts
from recommender.experiments.figures import Report, Result
from recommender.experiments.metrics import Meter
from recommender.models import Arm, Experiment, Metric

_MONEY = (Metric.REVENUE, Metric.ORDER_VALUE)


def analyse(experiment: Experiment, facts: Facts) -> Report:
    arms, visitors = list(experiment.arms.all()), facts.visitors.sum(axis=1).tolist()
    meters = [Meter(facts, currency) for currency in facts.orders.currencies()]
    if experiment.is_interleaved:
        results, history = _preferences(facts)
    else:
        results, history = _results(experiment.metric, meters, arms), _history(experiment.metric, meters[0])
    shares = shares_of(experiment, arms)
    return Report(
        start=facts.timeline.start,
        looks=facts.timeline.looks,
        visitors=visitors,
        clickers=facts.clickers.tolist(),
        crossed=facts.crossed,
        met_fallback=facts.met_fallback,
        is_mismatched=not experiment.is_interleaved and is_mismatched(visitors, shares),
        needed=people_needed(visitor_noise(experiment, meters[0]), experiment.target / 100, shares),
        results=results,
        history=history,
        currency=meters[0].currency,
        before=meters[0].purchases(before=True),
        during=meters[0].purchases(before=False),
    )


def shares_of(experiment: Experiment, arms: Sequence[Arm]) -> list[int]:
    return [1, 1] if experiment.is_interleaved else [arm.share for arm in arms]


def visitor_noise(experiment: Experiment, meter: Meter) -> float:
    """The main metric's noise for each visitor, even where only buyers or voters are measured."""
    visitors = int(meter.facts.visitors.sum())
    if experiment.is_interleaved:
        noise, measured = 1.0, float(meter.facts.clickers.sum())  # that of a Poisson count
    else:
        arms = meter.measure(experiment.metric, _last_look(meter)).arms
        noise, measured = noise_of(arms), sum(arm.size for arm in arms)
    return noise * visitors / measured if measured else inf


def _results(main: str, meters: list[Meter], arms: list[Arm]) -> list[Result]:
    metrics = sorted(Metric.values, key=lambda metric: metric != main)
    return [
        _result(metric, one, arms) for metric in metrics for one in meters[: None if metric in _MONEY else 1]
    ]


def _result(metric: str, meter: Meter, arms: list[Arm]) -> Result:
    samples, cap = meter.measure(metric, _last_look(meter))
    values = [_value(metric, *pair) for pair in zip(arms, samples, strict=True)]
    lifts = zip(values[1:], sequential_lifts(samples), strict=True)
    known = [None if None in (values[0], value) else lift for value, lift in lifts]
    return Result(metric, meter.currency if metric in _MONEY else "", values, [None, *known], cap)


def _value(metric: str, arm: Arm, sample: Sample) -> float | None:
    return sample.mean if sample.size and (arm.has_widget or metric != Metric.CLICKS) else None


def _history(metric: str, meter: Meter) -> list[list[Lift]]:
    by_look = [sequential_lifts(meter.measure(metric, look).arms) for look in range(_last_look(meter) + 1)]
    return [list(arm) for arm in zip(*by_look, strict=True)]


def _preferences(facts: Facts) -> tuple[list[Result], list[list[Lift]]]:
    votes = facts.clickers.cumsum(axis=1).T.tolist()
    history = [preference(*look) for look in votes]
    return [Result(Metric.CLICKS.value, "", votes[-1], [None, history[-1]])], [history]


def _last_look(meter: Meter) -> int:
    return meter.facts.visitors.shape[1] - 1
