"""Executes a run that compares algorithms, for the command, the task and the admin's button alike."""

from django.utils import timezone

from recommender.core.algorithm_config import AlgorithmConfig, algorithm_paths
from recommender.core.errors import log_errors
from recommender.engine.algorithms.base import Progress
from recommender.engine.evaluation.comparison import compare_algorithms
from recommender.models import Comparison, Run
from recommender.training.dataset import Snapshot
from recommender.training.plans import needed_configs

_KEPT = 20


def compare(run: Run, snapshot: Snapshot, progress: Progress) -> Comparison:
    """Measures the run's algorithms, or all of them, and stores the result."""
    comparison = Comparison.objects.filter(run=run).first() or Comparison(run=run)
    configs = _configs_to_compare(run.algorithms or list(algorithm_paths()))
    algorithms = {config.key: config.build() for config in configs}
    comparison.result = compare_algorithms(
        algorithms, snapshot.data, comparison.counts, progress, snapshot.data_for
    )
    for config in configs:
        entry = comparison.result["algorithms"][config.key]
        entry["algorithm"] = config.algorithm
        entry["settings"] = dict(config.settings)
    comparison.finished = timezone.now()
    comparison.save()
    kept = list(Comparison.objects.exclude(finished=None).values_list("pk", flat=True)[:_KEPT])
    Comparison.objects.filter(pk__lt=min(kept)).delete()
    return comparison


def _configs_to_compare(names: list[str]) -> list[AlgorithmConfig]:
    """Returns each algorithm with its defaults, and with the settings of each placement or arm."""
    configs = [AlgorithmConfig(name) for name in names]
    for config in needed_configs():
        if config.settings and config.algorithm in names:
            with log_errors(f"use the settings of {config.key}"):
                config.build()  # stored settings may no longer be valid
                configs.append(config)
    return configs
