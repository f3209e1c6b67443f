"""The model behind a list. This is the door behind which numpy is imported."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Self

from recommender.core.algorithm_config import TRENDING
from recommender.core.errors import log_errors
from recommender.engine.terms import Suggestion
from recommender.models import Fallback
from recommender.serving import overload
from recommender.serving.shoppers import Shopper, Wish

if TYPE_CHECKING:
    from recommender.serving.loading import Loaded

_WAITING_SINCE = "recommender.waiting_since"


@dataclass
class Source:
    loaded: "Loaded | None" = None
    trouble: str = Fallback.NONE.value  # why there is no model, or no answer

    @classmethod
    def of(cls, recipes: Sequence[str], shopper: Shopper) -> Self:
        """The live model of the first recipe that has one. A list keeps it to the end."""
        with log_errors("find a model"):
            # Trends are the cheap fallback itself.
            if set(recipes) - {TRENDING.key} and overload.is_busy(shopper.request):
                return cls(trouble=Fallback.BUSY.value)
            from recommender.serving import loading

            request = shopper.request
            since = None if request is None else request.META.setdefault(_WAITING_SINCE, monotonic())
            for recipe in recipes:
                if loaded := loading.live_model(recipe, since):
                    return cls(loaded)
            if not any(map(loading.is_published, recipes)):
                return cls(trouble=Fallback.UNTRAINED.value)
        return cls(trouble=Fallback.BROKEN.value)

    @property
    def algorithm(self) -> str:
        return self.loaded.version.algorithm if self.loaded else ""

    def suggest(self, wishes: Sequence[Wish]) -> list[list[Suggestion]]:
        if self.loaded:
            with log_errors(f"score with {self.algorithm}"), overload.scoring():
                from recommender.serving import scoring

                return scoring.suggest(self.loaded, wishes)
            self.trouble = Fallback.BROKEN.value
        return [[] for _ in wishes]
