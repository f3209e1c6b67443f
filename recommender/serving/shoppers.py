"""The person whom a list is for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.http import HttpRequest

from recommender.engine.terms import NEUTRAL_RATING, Kind, Purpose
from recommender.optouts import objects_to_profiling
from recommender.products import page_product
from recommender.ratings import on_engine_scale
from recommender.serving import history
from recommender.serving.asks import Ask
from recommender.serving.history import Row
from recommender.shield import shield
from recommender.visitors import Visit, customer_key


@dataclass(eq=False)
class Shopper:
    person: str = ""  # empty for lists that are not personal
    request: HttpRequest | None = None
    page: str = ""  # the key of the product whose page this is

    @classmethod
    def of(cls, request: HttpRequest | None, customer: Any = None, *, identify: bool = False) -> Self:
        """With `identify`, a guest whom we have not met gets an id."""
        person = customer_key(customer)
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
    def rows(self) -> list[Row]:
        """The history, oldest first. It may be assigned, to try one that is made up."""
        if self.person:
            with shield("read a history"):
                return history.read_history(self.person)
        return []

    @cached_property
    def disliked(self) -> set[str]:
        rating = Kind.RATING.value
        return {row[0] for row in self.rows if row[1] == rating and on_engine_scale(row[3]) < NEUTRAL_RATING}

    def unwanted(self, purpose: Purpose, keys: list[str]) -> set[str]:
        """At least those of the products that this kind of list must not offer this person."""
        if purpose is Purpose.RECENTLY_VIEWED:
            return set()
        if purpose is not Purpose.DISCOVER:
            return self.disliked
        if len(self.rows) >= history.LIMIT and self.person:
            return history.known_among(self.person, keys)
        return {row[0] for row in self.rows}

    def strongest_tie(self, product: str) -> Kind | None:
        """The weightiest thing that the person has done with a product."""
        kind = self._ties.get(product)
        return None if kind is None else Kind(kind)

    @cached_property
    def _ties(self) -> dict[str, int]:
        ties: dict[str, int] = {}
        for row in self.rows:
            if row[1] >= ties.get(row[0], 0):
                ties[row[0]] = row[1]
        return ties

    def newest(self, kind: Kind) -> list[str]:
        """The products with an event of this kind, each once, the latest first."""
        return list(dict.fromkeys(row[0] for row in reversed(self.rows) if row[1] == kind))


class Wish(NamedTuple):
    """What a model is asked for."""

    ask: Ask
    shopper: Shopper
    depth: int  # how many suggestions to bring
