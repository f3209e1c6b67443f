"""Who must not be profiled, and what must not be stored again. Every way in asks here."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from recommender.core import config_cache
from recommender.core.db import batched
from recommender.models import OptOut


def objects_to_profiling(person: str) -> bool:
    objectors = _objectors()
    return bool(objectors) and OptOut.digest_of(person) in objectors


@config_cache.cached
def _objectors() -> frozenset[str]:
    return frozenset(OptOut.objects.filter(objects_to_profiling=True).values_list("digest", flat=True))


@dataclass(frozen=True)
class OptOutFilter:
    """Decides for a batch of dated rows, as an import or an order sync brings them."""

    people: dict[str, OptOut]
    orders: dict[str, OptOut]

    @classmethod
    def of(cls, people: Iterable[str], orders: Iterable[str] = ()) -> Self:
        if not OptOut.objects.exists():
            return cls({}, {})
        return cls(
            _find({OptOut.digest_of(person): person for person in set(people)}),
            _find({OptOut.digest_of_order(order): order for order in set(orders)}),
        )

    def admits(self, person: str, time: datetime, order: str | None = None) -> bool:
        found = self.people.get(person), self.orders.get(order or "")
        return not any(opt_out.refuses(time) for opt_out in found if opt_out)


def _find(names: dict[str, str]) -> dict[str, OptOut]:
    return {
        names[found.digest]: found
        for batch in batched(names)
        for found in OptOut.objects.filter(pk__in=batch)
    }
