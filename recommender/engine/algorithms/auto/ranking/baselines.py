"""Fixed formulas that rank candidates without training. Their scores are on a logarithmic scale."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from recommender.engine.algorithms.auto.features.item_stats import ItemFeature
from recommender.engine.algorithms.auto.features.matrix import ROWS
from recommender.engine.algorithms.auto.features.metadata import CATEGORY, PARENT_CATEGORY
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType
from recommender.engine.algorithms.auto.retrieval.profile import WEIGHTINGS, UserItemFeature
from recommender.engine.data import Floats


class Baseline(StrEnum):
    MIX = "mix"
    OWN = "own"
    POPULAR = "popular"
    SUBSTITUTES = "substitutes"

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self]

    def scores(self, features: Floats) -> Floats:
        """Returns a score for each column of `features`."""
        return _FORMULAS[self](features)


def _popular(features: Floats) -> Floats:
    return np.log(features[ROWS["item"]][ItemFeature.POPULARITY] + 1e-5)


def _habit(features: Floats) -> Floats:
    own = features[ROWS["user item"]]
    return (
        own[UserItemFeature.LONG_TERM_SESSIONS]
        + 2 * own[UserItemFeature.LONG_TERM_OUTCOMES]
        + 0.3 * own[UserItemFeature.RECENT_EVENTS]
    )


def _mix(features: Floats) -> Floats:
    return np.log(0.05 + features[ROWS["strength"]][0] + _habit(features)) + 0.3 * _popular(features)


def _own(features: Floats) -> Floats:
    return np.log(0.001 + _habit(features)) + 0.15 * _popular(features)


def _substitutes(features: Floats) -> Floats:
    """Favours products alike in words, category and price, and of those the ones that people compare."""
    edges, groups = features[ROWS["relative edges"]], features[ROWS["same group"]][::WEIGHTINGS]
    alike = edges[EdgeType.TEXT] + 0.4 * groups[CATEGORY] + 0.1 * groups[PARENT_CATEGORY] + 0.05
    compared = edges[EdgeType.SAME_CUSTOMER] + edges[EdgeType.NEXT] + edges[EdgeType.PREVIOUS] + 0.3
    return 2 * np.log(alike) + 0.6 * np.log(compared) - 0.3 * np.abs(features[ROWS["price"]][1])


_FORMULAS: dict[Baseline, Callable[[Floats], Floats]] = {
    Baseline.MIX: _mix,
    Baseline.OWN: _own,
    Baseline.POPULAR: _popular,
    Baseline.SUBSTITUTES: _substitutes,
}
_DESCRIPTIONS = {
    Baseline.MIX: "A fixed blend of related products, own history and popularity",
    Baseline.OWN: "Each customer's own history, then best sellers",
    Baseline.POPULAR: "Recent best sellers",
    Baseline.SUBSTITUTES: "Products alike in words, category and price that interest the same people",
}
