"""Stage 4, rank: chooses a list's model, and has it put the candidates in order.

`model_cache` and `scoring` load numpy, so they are imported with the first list and not at start-up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, Self

from django.http import HttpRequest

from recommender.core.algorithm_config import TRENDING
from recommender.core.errors import log_errors
from recommender.engine.terms import Suggestion
from recommender.models import Fallback
from recommender.serving import overload
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper

if TYPE_CHECKING:
    from recommender.serving.model_cache import LoadedModel

_WAITING_SINCE = "recommender.waiting_since"


@dataclass
class Ranker:
    """A live model, or the reason why there is none. A list keeps its ranker even if a new model arrives."""

    model: "LoadedModel | None" = None
    fallback: str = Fallback.NONE.value  # why there is no model, or why it gave no answer

    @classmethod
    def of(cls, config_keys: Sequence[str], shopper: Shopper) -> Self:
        """Returns the ranker of the first algorithm config that has a live model."""
        with log_errors("find a model"):
            # The trending model is the cheap fallback itself, so it serves under overload too.
            is_costly = any(key != TRENDING.key for key in config_keys)
            if is_costly and overload.is_busy(shopper.http_request):
                return cls(fallback=Fallback.BUSY.value)
            from recommender.serving import model_cache

            waiting_since = _waiting_since(shopper.http_request)
            for key in config_keys:
                model = model_cache.live_model(key, waiting_since)
                if model is not None:
                    return cls(model)
            if not any(model_cache.is_published(key) for key in config_keys):
                return cls(fallback=Fallback.UNTRAINED.value)
        return cls(fallback=Fallback.BROKEN.value)

    @property
    def algorithm(self) -> str:
        return self.model.version.algorithm if self.model else ""

    @property
    def shop_has_repeats(self) -> bool:
        """Whether customers here buy a product again. Until a model knows, they may."""
        return self.model.model.items.repeats if self.model else True

    def rank(self, requests: Sequence[ListRequest]) -> list[list[Suggestion]]:
        """Returns up to `depth` suggestions for each request, best first. They are empty if scoring fails."""
        if self.model is not None:
            with log_errors(f"score with {self.algorithm}"), overload.scoring():
                from recommender.serving import scoring

                return scoring.suggest(self.model, requests)
            self.fallback = Fallback.BROKEN.value
        return [[] for _ in requests]

    def order(self, request: ListRequest, keys: Sequence[str]) -> list[str]:
        """Returns the best `depth` of these keys in order, leaving out those that the model cannot place."""
        if self.model is not None:
            with log_errors(f"score with {self.algorithm}"), overload.scoring():
                from recommender.serving import scoring

                return scoring.order(self.model, request, keys)
            self.fallback = Fallback.BROKEN.value
        return []


def _waiting_since(request: HttpRequest | None) -> float | None:
    """Returns when the HTTP request first asked for a model, so that all its lists share one time limit."""
    if request is None:
        return None
    return request.META.setdefault(_WAITING_SINCE, monotonic())
