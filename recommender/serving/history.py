"""Stage 2, history: reads a person's newest events and ratings, and what they were shown, in one query."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

from recommender.core.db import db_timeout, our_connection, read_with_timeout
from recommender.engine.exclusions import withdrawn_products
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Event, Rating
from recommender.serving.exposure import fatigue_levels
from recommender.serving.history_cache import NEWEST_EVENTS, CachedEvents, history_cache
from recommender.serving.history_sql import CHECKSUM, EDITS, history_sql
from recommender.serving.stock import fee_keys

_TIME, _PK, _PRODUCT, _KIND, _AMOUNT = range(5)  # the first columns of the query's rows
_EVENT_KINDS = frozenset(kind.value for kind in Kind if kind is not Kind.RATING)


@dataclass(frozen=True)
class StoredHistory:
    """By column, oldest first, in the shop's own keys and on its own rating scale."""

    time: Sequence[float] = ()
    pk: Sequence[int] = ()
    product: Sequence[str] = ()
    kind: Sequence[int] = ()
    amount: Sequence[float] = ()  # a quantity or a rating
    seconds: Sequence[float] = ()
    route: Sequence[int] = ()

    withdrawn: frozenset[str] = frozenset()  # returned, or taken off the wish list; models never see these
    is_cut_short: bool = False  # whether the person may have older events than these
    # As `fatigue_levels` returns it. No model's answer depends on it, so it stays out of the hash.
    fatigue: Mapping[str, int] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, rows: Iterable[tuple]) -> Self:
        """Builds a history from rows in any order, each of which has a value for each column."""
        columns: Iterable[Any] = zip(*sorted(rows), strict=True)
        return cls(*columns)

    @cached_property
    def digest(self) -> int:
        """The history's hash, which is worked out once for all the lists of a page."""
        return hash(self)

    def plus(self, product: str, kind: Kind, time: float) -> Self:
        """Returns the history with one more event, which is not stored."""
        rows = zip(
            self.time, self.pk, self.product, self.kind, self.amount, self.seconds, self.route, strict=True
        )
        longer = self.of([*rows, (time, 0, product, kind.value, 1.0, 0.0, 0)])
        withdrawn = self.withdrawn - {product}
        return replace(longer, withdrawn=withdrawn, is_cut_short=self.is_cut_short, fatigue=self.fatigue)

    def latest(self, kind: Kind) -> dict[str, float]:
        """Returns when each product last had an event of this kind, the latest first."""
        times: dict[str, float] = {}
        for product, own, time in zip(self.product[::-1], self.kind[::-1], self.time[::-1], strict=True):
            if own == kind:
                times.setdefault(product, time)
        return times

    def products_with(self, kinds: Iterable[Kind]) -> set[str]:
        """Returns the products that have an event of any of these kinds."""
        wanted = {kind.value for kind in kinds}
        if not wanted:
            return set()
        return {product for product, kind in zip(self.product, self.kind, strict=True) if kind in wanted}

    def ratings(self) -> dict[str, float]:
        """Returns the person's ratings by product, on the shop's scale."""
        rating_kind = Kind.RATING.value
        if rating_kind not in self.kind:
            return {}
        rows = zip(self.product, self.kind, self.amount, strict=True)
        return {product: value for product, kind, value in rows if kind == rating_kind}

    def strongest_kind(self, product: str) -> int | None:
        """Returns the weightiest `Kind` of the person's events with a product, if there is any."""
        return self._strongest_kinds.get(product)

    @cached_property
    def _strongest_kinds(self) -> dict[str, int]:
        weakest_first = sorted(zip(self.product, self.kind, strict=True), key=itemgetter(1))
        return dict(weakest_first)


def read_history(person: str) -> StoredHistory:
    """Returns the newest events and ratings only, so that a long history costs little more."""
    events, others = _read_rows(person)
    ratings = others[Kind.RATING]
    fees = fee_keys()  # nobody chose these, so they say nothing about taste
    kept = [row for row in events if row[_AMOUNT] > 0 and row[_PRODUCT] not in fees]
    history = StoredHistory.of(kept + ratings)
    withdrawn: set[str] = set()
    if len(kept) < len(events):
        withdrawn = withdrawn_products(map(itemgetter(_PRODUCT, _KIND, _AMOUNT), events))

    fatigue = fatigue_levels(others, opened=history.product)
    is_cut_short = max(len(events), len(ratings)) >= LONGEST_HISTORY
    return replace(history, withdrawn=frozenset(withdrawn), is_cut_short=is_cut_short, fatigue=fatigue)


def known_among(person: str, keys: list[str]) -> set[str]:
    """Returns those of the products that the person has any event with, however long ago."""
    events, ratings = (model.objects.filter(person=person, product__in=keys) for model in (Event, Rating))
    with db_timeout():
        return set(events.values_list("product", flat=True).union(ratings.values_list("product")))


def _read_rows(person: str) -> tuple[list[tuple], dict[int, list[tuple]]]:
    """Returns the person's events, oldest first, and the query's other rows by their kind."""
    cached = history_cache().take(person)
    if cached is not None:
        newest, others = _query(person, NEWEST_EVENTS)
        cached = cached.ending_with(newest)
        (checksum,), (edits,) = others[CHECKSUM], others[EDITS]
        if cached.checksum == (checksum[_PK], checksum[_AMOUNT]) and cached.edits == edits[_AMOUNT]:
            history_cache().keep(person, cached)
            return cached.rows, others

    events, others = _query(person, LONGEST_HISTORY)
    (edits,) = others[EDITS]
    history_cache().keep(person, CachedEvents(events, edits[_AMOUNT]))
    return events, others


def _query(person: str, event_count: int) -> tuple[list[tuple], dict[int, list[tuple]]]:
    sql = history_sql(our_connection().vendor, event_count)
    events = []
    others = defaultdict(list)
    for row in read_with_timeout(sql, [person] * sql.count("%s")):
        if row[_KIND] in _EVENT_KINDS:
            events.append(row)
        else:
            others[row[_KIND]].append(row)
    return sorted(events), others
