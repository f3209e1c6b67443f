"""What a run will train. Planning is quick and loads no numpy, so a web request can do it."""

from collections.abc import Iterable

from recommender.core.algorithm_config import TRENDING, AlgorithmConfig
from recommender.core.db import atomic
from recommender.experiments.running import configs_under_test
from recommender.models import ModelVersion, Placement, Run
from recommender.models.training import MODEL_FORMAT


def needed_configs() -> list[AlgorithmConfig]:
    """Those of the placements that are on and of the A/B tests' arms, after the fallback that all share."""
    placements = Placement.objects.filter(enabled=True)
    learnt = [one.recipe for one in placements if one.is_learnt]
    return list(dict.fromkeys([TRENDING, *learnt, *configs_under_test()]))


def configs_of(algorithm: str) -> list[AlgorithmConfig]:
    """The algorithm with its defaults and with each placement's settings, and the fallback."""
    chosen = [config for config in needed_configs() if config.algorithm == algorithm]
    return list(dict.fromkeys([TRENDING, AlgorithmConfig(algorithm), *chosen]))


def plan(configs: Iterable[AlgorithmConfig] | None = None) -> Run:
    """A waiting run, with a waiting version for each config. With no configs it is a full training."""
    chosen = list(dict.fromkeys(configs or ()))
    with atomic():
        run = Run.objects.create(kind=Run.Kind.PARTIAL if chosen else Run.Kind.FULL)
        ModelVersion.objects.bulk_create(
            ModelVersion(
                run=run,
                recipe=config.key,
                algorithm=config.algorithm,
                settings=dict(config.settings),
                format=MODEL_FORMAT,
            )
            for config in chosen or needed_configs()
        )
    return run


def plan_comparison(algorithms: Iterable[str] | None = None) -> Run:
    return Run.objects.create(kind=Run.Kind.COMPARISON, algorithms=list(algorithms or ()))
