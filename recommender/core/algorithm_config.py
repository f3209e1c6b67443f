"""An algorithm's name with its settings: what a placement chooses, and what a model is trained from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import import_string

from recommender.conf import conf
from recommender.engine.algorithms import BUILT_IN

if TYPE_CHECKING:
    from recommender.engine.algorithms.base import Algorithm


class UnknownAlgorithmError(LookupError):
    pass


def algorithm_paths() -> dict[str, str]:
    """Every algorithm that this shop can choose, by name."""
    return BUILT_IN | conf.algorithms


def algorithm_class(name: str) -> "type[Algorithm]":
    paths = algorithm_paths()
    if name not in paths:
        raise UnknownAlgorithmError(f"There is no algorithm {name!r}. Choose from: {', '.join(paths)}.")
    return import_string(paths[name])


@dataclass(frozen=True)
class AlgorithmConfig:
    """`settings` holds only those that differ from the algorithm's defaults."""

    algorithm: str
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @cached_property
    def key(self) -> str:
        """Placements whose configs have the same key share one model."""
        if not self.settings:
            return self.algorithm
        digest = sha256(json.dumps(self.settings, sort_keys=True).encode()).hexdigest()
        return f"{self.algorithm}:{digest[:12]}"

    def build(self) -> "Algorithm":
        return algorithm_class(self.algorithm)(**self.settings)


TRENDING = AlgorithmConfig("trending")
