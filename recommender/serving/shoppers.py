"""The person whom a list is for."""

from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, Self

from django.http import HttpRequest

from recommender.core.errors import log_errors
from recommender.core.products import page_product
from recommender.core.ratings import on_engine_scale
from recommender.engine.terms import LONGEST_HISTORY, NEUTRAL_RATING, Kind, Purpose
from recommender.identity.opt_outs import objects_to_profiling
from recommender.identity.visitors import Visit, customer_key
from recommender.serving.asks import Ask
from recommender.serving.fragment_caches import is_in_shared_fragment
from recommender.serving.history import StoredHistory, known_among, read_history


@dataclass(eq=False)
class Shopper:
    person: str = ""  # empty for lists that are not personal
    request: HttpRequest | None = None
    page: str = ""  # the key of the product whose page this is

    @classmethod
    def of(cls, request: HttpRequest | None, customer: Any = None, *, identify: bool = False) -> Self:
        """With `identify`, a guest whom we have not met gets an id."""
        person = customer_key(customer)
        if is_in_shared_fragment(customer if person else getattr(request, "user", None)):
            return cls()
        if request is None:
            return cls("" if objects_to_profiling(person) else person)
        visit = Visit.of(request)
        visit.keep_private()
        if not visit.is_tracked or objects_to_profiling(person):
            person = ""
        elif not person:
            person = visit.identify() if identify else visit.person
        return cls(person, request, page_product(request.resolver_match))

    @cached_property
    def history(self) -> StoredHistory:
        """It may be assigned, to try one that is made up."""
        if self.person:
            with log_errors("read a history"):
                return read_history(self.person)
        return StoredHistory()

    def unwanted(self, purpose: Purpose, keys: list[str]) -> set[str]:
        """At least those of the products that this kind of list must not offer this person."""
        if purpose is Purpose.RECENTLY_VIEWED:
            return set()
        if purpose is not Purpose.DISCOVER:
            return self._disliked
        if len(self.history.product) >= LONGEST_HISTORY and self.person:
            return known_among(self.person, keys)
        return set(self.history.product)

    def strongest_tie(self, product: str) -> int | None:
        """The weightiest `Kind` of thing that the person has done with a product."""
        return self._ties.get(product)

    @cached_property
    def _disliked(self) -> set[str]:
        history, rating = self.history, Kind.RATING.value
        if rating not in history.kind:
            return set()
        rows = zip(history.product, history.kind, history.amount, strict=True)
        ratings = ((key, value) for key, kind, value in rows if kind == rating)
        return {key for key, value in ratings if on_engine_scale(value) < NEUTRAL_RATING}

    @cached_property
    def _ties(self) -> dict[str, int]:
        return dict(sorted(zip(self.history.product, self.history.kind, strict=True), key=itemgetter(1)))


class Wish(NamedTuple):
    """What a model is asked for."""

    ask: Ask
    shopper: Shopper
    depth: int  # how many suggestions to bring
