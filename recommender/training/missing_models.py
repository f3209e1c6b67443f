"""Finds the algorithms that have no model to serve, and decides when to train them. This loads no numpy."""

from datetime import timedelta

from django.utils import timezone

from recommender.core.algorithm_config import AlgorithmConfig, algorithm_paths
from recommender.models import ModelVersion, Run
from recommender.models.training import MODEL_FORMAT
from recommender.training.plans import needed_configs

# The pause after one failure in a row, after two, and so on. It grows, since some failures never pass.
_RETRY_DELAYS = (
    timedelta(0),
    timedelta(minutes=5),
    timedelta(minutes=30),
    timedelta(hours=3),
    timedelta(hours=24),
)


def configs_to_train(*, on_timetable: bool) -> list[AlgorithmConfig]:
    """Returns the configurations that have no usable model and are due for an attempt.

    A model of an older format is always trained again. Whatever else a placement or an A/B test lacks
    is trained only in a shop that trains `on_timetable`, and not by hand.
    """
    needed = needed_configs()
    configs = _configs_of_outdated_models()
    if on_timetable:
        configs = list(dict.fromkeys([*needed, *configs]))
    configs.sort(key=lambda config: config not in needed)  # the shop's widgets wait for these
    trained = set(ModelVersion.objects.published().values_list("config_key", flat=True))
    return [config for config in configs if config.key not in trained and _is_due(config)]


def _configs_of_outdated_models() -> list[AlgorithmConfig]:
    versions = ModelVersion.objects.outdated().filter(
        status=ModelVersion.Status.PUBLISHED, algorithm__in=list(algorithm_paths())
    )
    configs = [AlgorithmConfig(version.algorithm, version.settings) for version in versions.order_by("pk")]
    return list(dict.fromkeys(configs))


def _is_due(config: AlgorithmConfig) -> bool:
    """A failed attempt is repeated after a pause. Any other counts until the next full training."""
    versions = ModelVersion.objects.filter(config_key=config.key, format__gte=MODEL_FORMAT)
    attempts = list(versions.select_related("run").order_by("-pk")[: len(_RETRY_DELAYS)])
    if not attempts:
        return True
    last_run = attempts[0].run
    if last_run.finished is None or attempts[0].status == ModelVersion.Status.TRAINING:
        return False

    failures = 0
    for attempt in attempts:
        # A version still waits after its run has ended if a killed worker took its message along.
        if attempt.status not in (ModelVersion.Status.FAILED, ModelVersion.Status.WAITING):
            break
        failures += 1
    if failures:
        return timezone.now() >= last_run.finished + _RETRY_DELAYS[failures - 1]
    return Run.objects.filter(kind=Run.Kind.FULL, pk__gt=last_run.pk).exists()
