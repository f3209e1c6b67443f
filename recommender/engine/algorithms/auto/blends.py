"""Fixed ways to order candidates. Each maps features to scores on a logarithmic scale."""

from collections.abc import Callable
from enum import StrEnum

import numpy as np

from recommender.engine.algorithms.auto.demand import Fact
from recommender.engine.algorithms.auto.descriptions import CATEGORY, DEPARTMENT
from recommender.engine.algorithms.auto.features import ROWS
from recommender.engine.algorithms.auto.interests import VIEWS, Own
from recommender.engine.algorithms.auto.links import Source
from recommender.engine.data import Floats


class Blend(StrEnum):
    MIX = "mix"
    OWN = "own"
    POPULAR = "popular"
    SUBSTITUTES = "substitutes"

    @property
    def in_words(self) -> str:
        return _BLENDS[self][0]

    def scores(self, features: Floats) -> Floats:
        return _BLENDS[self][1](features)


def _popular(features: Floats) -> Floats:
    return np.log(features[ROWS["demand"]][Fact.HEAT] + 1e-5)


def _habit(features: Floats) -> Floats:
    own = features[ROWS["own"]]
    return own[Own.LASTING_VISITS] + 2 * own[Own.LASTING_OUTCOMES] + 0.3 * own[Own.RECENT_EVENTS]


def _mix(features: Floats) -> Floats:
    return np.log(0.05 + features[ROWS["strength"]][0] + _habit(features)) + 0.3 * _popular(features)


def _own(features: Floats) -> Floats:
    return np.log(0.001 + _habit(features)) + 0.15 * _popular(features)


def _substitutes(features: Floats) -> Floats:
    """Like in words, category and price; of such products, those that interest the same people."""
    links, groups = features[ROWS["relative links"]], features[ROWS["groups"]][::VIEWS]
    alike = links[Source.TEXT] + 0.4 * groups[CATEGORY] + 0.1 * groups[DEPARTMENT] + 0.05
    compared = links[Source.CUSTOMERS] + links[Source.NEXT] + links[Source.PREVIOUS] + 0.3
    return 2 * np.log(alike) + 0.6 * np.log(compared) - 0.3 * np.abs(features[ROWS["price"]][1])


_BLENDS: dict[Blend, tuple[str, Callable[[Floats], Floats]]] = {
    Blend.MIX: ("A fixed blend of related products, own history and popularity", _mix),
    Blend.OWN: ("Each customer's own history, then best sellers", _own),
    Blend.POPULAR: ("Recent best sellers", _popular),
    Blend.SUBSTITUTES: (
        "Products alike in words, category and price that interest the same people",
        _substitutes,
    ),
}
