"""Who must not be profiled, and what must not be stored again. Everything that stores rows asks here."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from recommender.core import config_cache
from recommender.core.db import batched
from recommender.models import OptOut


def objects_to_profiling(person: str) -> bool:
    """Whether this key has an objection. It is answered from the worker's memory."""
    digests = _objector_digests()
    return bool(digests) and any(OptOut.digest_of(key) in digests for key in _spellings(person))


def _spellings(person: str) -> set[str]:
    """Returns a key and, if it is an address, its lower case. An address opts out in that spelling."""
    return {person, person.strip().lower()} if "@" in person else {person}


@config_cache.cached
def _objector_digests() -> frozenset[str]:
    return frozenset(OptOut.objects.filter(objects_to_profiling=True).values_list("digest", flat=True))


@dataclass(frozen=True)
class OptOutFilter:
    """Decides which of a batch of dated rows may be stored, as an import or an order sync brings them."""

    people: dict[str, OptOut]  # by key
    orders: dict[str, OptOut]  # by order number

    @classmethod
    def of(cls, people: Iterable[str], orders: Iterable[str] = ()) -> Self:
        """Reads the opt-outs of these keys and order numbers."""
        if not OptOut.objects.exists():
            return cls({}, {})
        keys = {key for person in set(people) for key in _spellings(person)}
        people_by_digest = {OptOut.digest_of(key): key for key in keys}
        orders_by_digest = {OptOut.digest_of_order(order): order for order in set(orders)}
        return cls(_read_opt_outs(people_by_digest), _read_opt_outs(orders_by_digest))

    def admits(self, person: str, time: datetime, order: str | None = None) -> bool:
        opt_outs = [self.people.get(key) for key in _spellings(person)]
        opt_outs.append(self.orders.get(order or ""))
        return not any(opt_out.refuses(time) for opt_out in opt_outs if opt_out)


def _read_opt_outs(names_by_digest: dict[str, str]) -> dict[str, OptOut]:
    """Returns the opt-outs that exist, each by the name that its digest was made from."""
    opt_outs = {}
    for digests in batched(names_by_digest):
        for opt_out in OptOut.objects.filter(pk__in=digests):
            opt_outs[names_by_digest[opt_out.digest]] = opt_out
    return opt_outs


def erasures_since(time: datetime) -> dict[str, datetime]:
    """Returns when each person was erased, by digest, for those who were erased at or after this time."""
    people = OptOut.objects.filter(erased_from=None, erased_until__gte=time)
    return dict(people.values_list("digest", "erased_until"))  # type: ignore[arg-type]


def save_erasures(erasures: Iterable[OptOut]) -> None:
    """Stores these opt-outs. One that exists has its period widened, and keeps its objection."""
    for batch in batched(erasures):
        stored = OptOut.objects.in_bulk([erasure.pk for erasure in batch])
        OptOut.objects.bulk_create([one for one in batch if one.pk not in stored], ignore_conflicts=True)
        for erasure in batch:
            if erasure.pk in stored:
                _widen(stored[erasure.pk], erasure)


def _widen(stored: OptOut, erasure: OptOut) -> None:
    starts = [time for time in (stored.erased_from, erasure.erased_from) if time]
    ends = [time for time in (stored.erased_until, erasure.erased_until) if time]
    OptOut.objects.filter(pk=stored.pk).update(erased_from=min(starts, default=None), erased_until=max(ends))


def save_objections(digests: Iterable[str], objects: bool) -> None:
    """Records or withdraws an objection to profiling under each of these digests."""
    for digest in digests:
        OptOut.objects.update_or_create(pk=digest, defaults={"objects_to_profiling": objects})
