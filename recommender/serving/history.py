"""Stage 2, history: reads a person's newest events and ratings, in one query."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Self

from recommender.core.db import db_timeout, epoch_sql, our_connection, read_with_timeout
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Event, Rating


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

    @classmethod
    def of(cls, rows: Iterable[tuple]) -> Self:
        """Builds a history from rows in any order, each of which has a value for each column."""
        return cls(*zip(*sorted(rows), strict=True))

    def plus(self, product: str, kind: Kind, time: float) -> Self:
        """Returns the history with one more event, which is not stored."""
        rows = zip(
            self.time, self.pk, self.product, self.kind, self.amount, self.seconds, self.route, strict=True
        )
        return self.of([*rows, (time, 0, product, kind.value, 1.0, 0.0, 0)])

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
    sql = _history_sql(our_connection().vendor)
    return StoredHistory.of(read_with_timeout(sql, [person, person]))


def known_among(person: str, keys: list[str]) -> set[str]:
    """Returns those of the products that the person has any event with, however long ago."""
    events, ratings = (model.objects.filter(person=person, product__in=keys) for model in (Event, Rating))
    with db_timeout():
        return set(events.values_list("product", flat=True).union(ratings.values_list("product")))


def _history_sql(vendor: str) -> str:
    """Returns the query for `StoredHistory`'s columns. Through the ORM it would take a fifth of a request."""
    time = epoch_sql(vendor, "time")
    net_quantity = "(quantity - refunded) * 1e0"  # which is a float, except on PostgreSQL
    limit = str(LONGEST_HISTORY)
    if vendor == "postgresql":
        net_quantity = "CAST(quantity - refunded AS double precision)"
        # PostgreSQL expects a short history, and would sort the whole of a long one. It walks the index only
        # if it cannot see the limit.
        limit = f"(SELECT {LONGEST_HISTORY})"
    return f"""SELECT * FROM (
            SELECT {time} AS unix_time, id, product, kind, {net_quantity} AS amount, seconds, route
            FROM {Event._meta.db_table} WHERE person = %s AND quantity > refunded
            ORDER BY time DESC, id DESC LIMIT {limit}
        ) AS newest_events
        UNION ALL
        SELECT * FROM (
            SELECT {time} AS unix_time, id, product, {Kind.RATING.value} AS kind, value,
                0 AS seconds, 0 AS route
            FROM {Rating._meta.db_table} WHERE person = %s
            ORDER BY time DESC, id DESC LIMIT {LONGEST_HISTORY}
        ) AS newest_ratings"""
