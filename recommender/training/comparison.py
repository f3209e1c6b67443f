"""Executes a run that compares algorithms, for the command, the task and the admin's button alike."""

from django.utils import timezone

from recommender.core.algorithm_config import AlgorithmConfig, algorithm_paths
from recommender.engine.algorithms.base import Progress
from recommender.engine.evaluation.comparison import compare_algorithms
from recommender.models import Comparison, Run
from recommender.training.dataset import Snapshot

_KEPT = 20


def compare(run: Run, snapshot: Snapshot, progress: Progress) -> Comparison:
    """Measures the run's algorithms, or all of them, with their default settings, and stores the result."""
    comparison = Comparison.objects.filter(run=run).first() or Comparison(run=run)
    algorithms = {name: AlgorithmConfig(name).build() for name in run.algorithms or algorithm_paths()}
    comparison.result = compare_algorithms(
        algorithms, snapshot.data, comparison.counts, progress, snapshot.data_for
    )
    comparison.finished = timezone.now()
    comparison.save()
    kept = list(Comparison.objects.exclude(finished=None).values_list("pk", flat=True)[:_KEPT])
    Comparison.objects.filter(pk__lt=min(kept)).delete()
    return comparison
