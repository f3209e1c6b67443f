"""An algorithm's name with its settings: what a placement chooses, and what a model is trained from."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from recommender.conf import conf
from recommender.core.errors import log_errors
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

    def __str__(self) -> str:
        """Returns the algorithm's title and its changed settings, for people. It loads numpy."""
        return f"{self.title} ({self.settings_text})" if self.settings else self.title

    @property
    def title(self) -> str:
        algorithm = self._algorithm_if_any()
        if algorithm:
            return _(algorithm.title)
        return self.algorithm or _("No algorithm")

    @property
    def settings_text(self) -> str:
        """The settings, under the labels that the admin's form gives them."""
        algorithm = self._algorithm_if_any()
        known = algorithm.settings() if algorithm else {}
        parts = []
        for key, value in self.settings.items():
            label = _(known[key].label) if key in known else key
            if isinstance(value, bool):
                parts.append(f"{label}: {_('yes') if value else _('no')}")
            else:
                parts.append(f"{label}: {value}")
        return ", ".join(parts)

    def _algorithm_if_any(self) -> "type[Algorithm] | None":
        """Old figures may name an algorithm that the shop no longer has."""
        with log_errors(f"import the algorithm {self.algorithm}"), suppress(UnknownAlgorithmError):
            return algorithm_class(self.algorithm)
        return None

    def build(self) -> "Algorithm":
        return algorithm_class(self.algorithm)(**self.settings)


TRENDING = AlgorithmConfig("trending")
