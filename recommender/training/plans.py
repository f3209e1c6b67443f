"""Decides what a run will train. Planning is quick and loads no numpy, so a web request can do it."""

from collections.abc import Iterable

from recommender.core.algorithm_config import TRENDING, AlgorithmConfig
from recommender.core.db import atomic
from recommender.experiments.running import configs_under_test
from recommender.models import ModelVersion, Placement, Run
from recommender.models.training import MODEL_FORMAT


def needed_configs() -> list[AlgorithmConfig]:
    """Returns the configurations of the fallback, the enabled placements and the A/B tests' arms."""
    placements = Placement.objects.filter(enabled=True)
    learnt = [placement.config for placement in placements if placement.is_learnt]
    return list(dict.fromkeys([TRENDING, *learnt, *configs_under_test()]))


def configs_of(algorithm: str) -> list[AlgorithmConfig]:
    """Returns the fallback, and the algorithm with its defaults and with each placement's settings."""
    chosen = [config for config in needed_configs() if config.algorithm == algorithm]
    return list(dict.fromkeys([TRENDING, AlgorithmConfig(algorithm), *chosen]))


def plan(configs: Iterable[AlgorithmConfig] | None = None) -> Run:
    """Creates a waiting run with a version for each configuration. With none, it is a full training."""
    chosen = list(dict.fromkeys(configs or ()))
    with atomic():
        run = Run.objects.create(kind=Run.Kind.PARTIAL if chosen else Run.Kind.FULL)
        ModelVersion.objects.bulk_create(
            ModelVersion(
                run=run,
                config_key=config.key,
                algorithm=config.algorithm,
                settings=dict(config.settings),
                format=MODEL_FORMAT,
            )
            for config in chosen or needed_configs()
        )
    return run


def plan_comparison(algorithms: Iterable[str] | None = None) -> Run:
    """Creates a waiting run that compares these algorithms, or all."""
    return Run.objects.create(kind=Run.Kind.COMPARISON, algorithms=list(algorithms or ()))
