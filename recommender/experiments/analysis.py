"""Computes a test's report from its observations."""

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
from recommender.experiments.figures import Report, Result
from recommender.experiments.metrics import MetricCalculator
from recommender.experiments.observations import Observations
from recommender.models import Arm, Experiment, Metric

_MONEY_METRICS = (Metric.REVENUE, Metric.ORDER_VALUE)


def analyse(experiment: Experiment, observations: Observations) -> Report:
    arms = list(experiment.arms.all())
    visitors = observations.visitors.sum(axis=1).tolist()
    calculators = [MetricCalculator(observations, currency) for currency in observations.orders.currencies()]
    if experiment.is_interleaved:
        results, history = _preferences(observations)
    else:
        results = _results(experiment.metric, calculators, arms)
        history = _history(experiment.metric, calculators[0])
    shares = shares_of(experiment, arms)
    return Report(
        start=observations.timeline.start,
        looks=observations.timeline.looks,
        visitors=visitors,
        clickers=observations.clickers.tolist(),
        crossed=observations.crossed,
        met_fallback=observations.met_fallback,
        is_mismatched=not experiment.is_interleaved and is_mismatched(visitors, shares),
        needed=people_needed(visitor_noise(experiment, calculators[0]), experiment.target / 100, shares),
        results=results,
        history=history,
        currency=calculators[0].currency,
        before=calculators[0].purchases(before=True),
        during=calculators[0].purchases(before=False),
    )


def shares_of(experiment: Experiment, arms: Sequence[Arm]) -> list[int]:
    return [1, 1] if experiment.is_interleaved else [arm.share for arm in arms]


def visitor_noise(experiment: Experiment, calculator: MetricCalculator) -> float:
    """Returns the main metric's relative variance per visitor, though it may measure only some of them."""
    observations = calculator.observations
    if experiment.is_interleaved:
        noise = 1.0  # that of a Poisson count
        measured = float(observations.clickers.sum())
    else:
        samples = calculator.measure(experiment.metric, calculator.last_look).arms
        noise = noise_of(samples)
        measured = sum(sample.size for sample in samples)
    if not measured:
        return inf
    return noise * int(observations.visitors.sum()) / measured


def _results(main_metric: str, calculators: list[MetricCalculator], arms: list[Arm]) -> list[Result]:
    """Returns every metric's result, the main one first. Money has a result for each currency."""
    results = []
    for metric in sorted(Metric.values, key=lambda metric: metric != main_metric):
        by_currency = calculators if metric in _MONEY_METRICS else calculators[:1]
        for calculator in by_currency:
            results.append(_result(metric, calculator, arms))
    return results


def _result(metric: str, calculator: MetricCalculator, arms: list[Arm]) -> Result:
    samples, cap = calculator.measure(metric, calculator.last_look)
    values = [_value(metric, arm, sample) for arm, sample in zip(arms, samples, strict=True)]
    lifts: list[Lift | None] = [None]  # the control has none
    for value, lift in zip(values[1:], sequential_lifts(samples), strict=True):
        is_comparable = values[0] is not None and value is not None
        lifts.append(lift if is_comparable else None)
    currency = calculator.currency if metric in _MONEY_METRICS else ""
    return Result(metric, currency, values, lifts, cap)


def _value(metric: str, arm: Arm, sample: Sample) -> float | None:
    """Returns an arm's mean, or None if it has no people or the metric does not apply to it."""
    if not sample.size or (metric == Metric.CLICKS and not arm.has_widget):
        return None
    return sample.mean


def _history(metric: str, calculator: MetricCalculator) -> list[list[Lift]]:
    """Returns, for each arm but the control, its lift at each look."""
    by_look = []
    for look in range(calculator.last_look + 1):
        by_look.append(sequential_lifts(calculator.measure(metric, look).arms))
    return [list(lifts) for lifts in zip(*by_look, strict=True)]


def _preferences(observations: Observations) -> tuple[list[Result], list[list[Lift]]]:
    """Returns the results and the history of an interleaved test."""
    votes_by_look = observations.clickers.cumsum(axis=1).T.tolist()
    history = [preference(first, second) for first, second in votes_by_look]
    result = Result(Metric.CLICKS.value, "", votes_by_look[-1], [None, history[-1]])
    return [result], [history]
