"""The demo's A/B tests. All their shoppers are synthetic."""

from collections.abc import Iterator
from datetime import timedelta
from random import Random

import numpy as np
from django.utils import timezone

from recommender.experiments import lifecycle, reports
from recommender.experiments.analysis import analyse
from recommender.experiments.figures import DAYS_BEFORE, Report
from recommender.experiments.observations import Observations, Orders, Timeline
from recommender.experiments.running import awaited_configs
from recommender.experiments.verdicts import verdict
from recommender.models import Experiment, Metric, Placement
from shop_demo.simulation import SimulationError

_NAME = "Synthetic example: are recommendations worth it?"
_DAYS = 28
_DAILY_VISITORS = 2500  # in each arm
_LIFTS = (0.0, 0.15)  # the true lift of each arm


def seed_finished_test() -> Experiment:
    """A settled test of a far busier shop. It writes no events, so nothing is learnt from it."""
    if existing := Experiment.objects.filter(name=_NAME).first():
        return existing
    end = timezone.now() - reports.SETTLING - timedelta(days=1)
    timeline = Timeline(end - timedelta(days=_DAYS), end)
    experiment = lifecycle.create(_NAME, ["for-you", "similar", "bought-together", "cart"])
    experiment.starts, experiment.ends, experiment.launched = timeline.start, end, True
    experiment.save()
    draw = np.random.default_rng(0)
    visitors = draw.poisson(_DAILY_VISITORS, (len(_LIFTS), _DAYS))
    orders = Orders.of(list(_orders(visitors.tolist(), Random(0))))
    observations = Observations(
        timeline, visitors, draw.binomial(visitors, [[0.0], [0.12]]), orders, crossed=212
    )
    reports.keep(experiment, analyse(experiment, observations), made=timezone.now())
    return experiment


def _orders(visitors: list[list[int]], random: Random) -> Iterator[tuple]:
    """One visitor in ten is a regular, who bought before the test about as keenly as during it."""
    for arm, days in enumerate(visitors):
        for day, count in enumerate(days):
            for number in range(count):
                is_guest = number % 10 > 0
                keenness = 0.025 if is_guest else random.expovariate(4)
                chances = {day: keenness * (1 + _LIFTS[arm])} | ({} if is_guest else {-DAYS_BEFORE: keenness})
                for look, chance in chances.items():
                    if random.random() < chance:
                        items = random.choice([1, 1, 1, 2, 2, 3])
                        revenue = round(items * random.lognormvariate(3, 0.6), 2)
                        yield (arm, day, number), arm, day, is_guest, look, revenue, items, ""


def start_test(placement: str, effect: float) -> Experiment:
    """Recommendations against no widget, in one placement or in all."""
    slugs = Placement.objects.filter(enabled=True).values_list("slug", flat=True)
    if placement and placement not in slugs:
        raise SimulationError(f"Choose a placement that is on: {', '.join(slugs)}.")
    name = f"Synthetic shoppers with a true lift of {effect:.0%}"
    experiment = lifecycle.create(name, [placement] if placement else slugs, metric=Metric.CONVERSION)
    problems = lifecycle.problems(experiment)
    problems += [f"Train {config.algorithm} first." for config in awaited_configs(experiment)]
    if problems:
        experiment.delete()
        raise SimulationError(" ".join(problems))
    lifecycle.start(experiment)
    return experiment


def summary(experiment: Experiment) -> str:
    report = Report.from_json(reports.refresh(experiment).figures)
    judged = verdict(experiment, list(experiment.arms.all()), report)
    return f"The A/B test says: {judged.sentence} {judged.advice}"
