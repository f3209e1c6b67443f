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
    """A test with its arms at hand."""

    experiment: Experiment
    arms: list[Arm]

    def draw(self, person: str) -> int:
        """The position of a newcomer's arm: the same in every worker, and unrelated between tests."""
        edges = list(accumulate(arm.share for arm in self.arms))
        return bisect(edges, fingerprint("arm", self.experiment.salt, person) % edges[-1])


def active_experiment(placement: str) -> ActiveExperiment | None:
    """The test that runs in a placement now."""
    trials = _trials().get(placement, ())
    return next((one for one in trials if one.experiment.state == Experiment.State.RUNNING), None)


@config_cache.cached
def _trials() -> dict[str, list[ActiveExperiment]]:
    trials: dict[str, list[ActiveExperiment]] = {}
    for experiment in _unfinished():
        if not awaited_recipes(experiment):
            trial = ActiveExperiment(experiment, list(experiment.arms.all()))
            for placement in experiment.placements.all():
                trials.setdefault(placement.slug, []).append(trial)
    return trials


def _unfinished() -> list[Experiment]:
    return list(Experiment.objects.unfinished().prefetch_related("arms", "placements"))


def configs_under_test() -> list[AlgorithmConfig]:
    """What must be trained and kept fresh for the tests that run or are set to."""
    return list(dict.fromkeys(recipe for experiment in _unfinished() for recipe in _recipes(experiment)))


def awaited_recipes(experiment: Experiment) -> list[AlgorithmConfig]:
    """A test enrols its first visitor only once every arm has a model, or it would measure the fallback."""
    return [] if experiment.enrolments.exists() else without_model(_recipes(experiment))


def without_model(recipes: list[AlgorithmConfig]) -> list[AlgorithmConfig]:
    trained = set(ModelVersion.objects.published().values_list("recipe", flat=True))
    return [recipe for recipe in recipes if recipe.key not in trained]


def _recipes(experiment: Experiment) -> list[AlgorithmConfig]:
    placements = experiment.placements.all()
    return list(dict.fromkeys(recipe for arm in experiment.arms.all() for recipe in arm.recipes(placements)))
