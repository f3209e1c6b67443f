"""The tests that are on, as each worker holds them in memory."""

from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate

from recommender.core import config_cache
from recommender.core.algorithm_config import AlgorithmConfig
from recommender.models import Arm, Experiment, ModelVersion
from recommender.models.base import fingerprint


@dataclass(frozen=True, eq=False)
class ActiveExperiment:
    """A running or scheduled test, with its arms loaded."""

    experiment: Experiment
    arms: list[Arm]

    def draw(self, person: str) -> int:
        """Returns the position of a newcomer's arm: the same in every worker, and unrelated between tests."""
        cumulative_shares = list(accumulate(arm.share for arm in self.arms))
        bucket = fingerprint("arm", self.experiment.salt, person) % cumulative_shares[-1]
        return bisect(cumulative_shares, bucket)


def active_experiment(placement: str) -> ActiveExperiment | None:
    """Returns the test that runs in a placement now, if any."""
    for active in _by_placement().get(placement, ()):
        if active.experiment.state == Experiment.State.RUNNING:
            return active
    return None


@config_cache.cached
def _by_placement() -> dict[str, list[ActiveExperiment]]:
    """Returns the running and scheduled tests whose models are ready, by placement slug."""
    by_placement: dict[str, list[ActiveExperiment]] = {}
    for experiment in _unfinished():
        if awaited_configs(experiment):
            continue
        active = ActiveExperiment(experiment, list(experiment.arms.all()))
        for placement in experiment.placements.all():
            by_placement.setdefault(placement.slug, []).append(active)
    return by_placement


def _unfinished() -> list[Experiment]:
    return list(Experiment.objects.unfinished().prefetch_related("arms", "placements"))


def configs_under_test() -> list[AlgorithmConfig]:
    """Returns what must be trained and refreshed for the running and scheduled tests."""
    configs = []
    for experiment in _unfinished():
        configs += _configs_of(experiment)
    return list(dict.fromkeys(configs))


def awaited_configs(experiment: Experiment) -> list[AlgorithmConfig]:
    """Returns the configurations whose models a test waits for.

    It enrols its first visitor only once every arm has a model, or it would measure the fallback.
    """
    if experiment.enrolments.exists():
        return []
    return without_model(_configs_of(experiment))


def without_model(configs: list[AlgorithmConfig]) -> list[AlgorithmConfig]:
    trained = set(ModelVersion.objects.published().values_list("config_key", flat=True))
    return [config for config in configs if config.key not in trained]


def _configs_of(experiment: Experiment) -> list[AlgorithmConfig]:
    placements = experiment.placements.all()
    configs = []
    for arm in experiment.arms.all():
        configs += arm.configs(placements)
    return list(dict.fromkeys(configs))
