"""Stage 2, history: reads a person's newest events and ratings, and what they were shown, in one query."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import Any, Self

from django.utils import timezone

from recommender.core.db import db_timeout, epoch, epoch_sql, our_connection, read_with_timeout
from recommender.engine.exclusions import withdrawn_products
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Click, Event, Impression, Rating
from recommender.models.placements import LISTING
from recommender.serving.exposure import REMEMBERED_LISTS, REMEMBERED_SECONDS, fatigue_levels

# The `kind` of those rows of the query that are no events.
_IMPRESSION = -1
_CLICK = -2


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
    # As `fatigue_levels` returns it. No model's answer depends on it, so it stays out of the hash.
    fatigue: Mapping[str, int] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, rows: Iterable[tuple]) -> Self:
        """Builds a history from rows in any order, each of which has a value for each column."""
        columns: Iterable[Any] = zip(*sorted(rows), strict=True)
        return cls(*columns)

    def plus(self, product: str, kind: Kind, time: float) -> Self:
        """Returns the history with one more event, which is not stored."""
        rows = zip(
            self.time, self.pk, self.product, self.kind, self.amount, self.seconds, self.route, strict=True
        )
        longer = self.of([*rows, (time, 0, product, kind.value, 1.0, 0.0, 0)])
        return replace(longer, withdrawn=self.withdrawn - {product}, fatigue=self.fatigue)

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
    remembered_since = epoch(timezone.now()) - REMEMBERED_SECONDS
    events, taken_back, shown_lists, clicked = [], [], [], []
    for row in read_with_timeout(sql, [person] * 4):
        time, _, product, kind, amount, _, _ = row
        if kind == _IMPRESSION:
            if time > remembered_since:
                shown_lists.append(product)
        elif kind == _CLICK:
            clicked.append(product)
        elif amount > 0 or kind == Kind.RATING:
            events.append(row)
        else:
            taken_back.append(row)

    history = StoredHistory.of(events)
    withdrawn: set[str] = set()
    if taken_back:
        whole = StoredHistory.of(events + taken_back)
        withdrawn = withdrawn_products(zip(whole.product, whole.kind, whole.amount, strict=True))
    fatigue = fatigue_levels(shown_lists, opened=chain(history.product, clicked))
    return replace(history, withdrawn=frozenset(withdrawn), fatigue=fatigue)


def known_among(person: str, keys: list[str]) -> set[str]:
    """Returns those of the products that the person has any event with, however long ago."""
    events, ratings = (model.objects.filter(person=person, product__in=keys) for model in (Event, Rating))
    with db_timeout():
        return set(events.values_list("product", flat=True).union(ratings.values_list("product")))


def _history_sql(vendor: str) -> str:
    """Returns the query for `StoredHistory`'s columns. Through the ORM it would take a fifth of a request.

    An impression's row has its JSON array of keys in place of a product. A listing shows every product
    whatever we think of it, so its impressions are left out.
    """
    time = epoch_sql(vendor, "time")
    net_quantity = "(quantity - refunded) * 1e0"  # which is a float, except on PostgreSQL
    limit, list_limit = str(LONGEST_HISTORY), str(REMEMBERED_LISTS)
    shown = "products"
    if vendor == "postgresql":
        net_quantity = "CAST(quantity - refunded AS double precision)"
        # PostgreSQL expects a short history, and would sort the whole of a long one. It walks the index only
        # if it cannot see the limit.
        limit, list_limit = f"(SELECT {limit})", f"(SELECT {list_limit})"
        shown = "CAST(products AS text)"
    return f"""SELECT * FROM (
            SELECT {time} AS unix_time, id, product, kind, {net_quantity} AS amount, seconds, route
            FROM {Event._meta.db_table} WHERE person = %s
            ORDER BY time DESC, id DESC LIMIT {limit}
        ) AS newest_events
        UNION ALL
        SELECT * FROM (
            SELECT {time} AS unix_time, id, product, {Kind.RATING.value} AS kind, value,
                0 AS seconds, 0 AS route
            FROM {Rating._meta.db_table} WHERE person = %s
            ORDER BY time DESC, id DESC LIMIT {LONGEST_HISTORY}
        ) AS newest_ratings
        UNION ALL
        SELECT unix_time, 0, shown, {_IMPRESSION}, 0, 0, 0 FROM (
            SELECT {time} AS unix_time, {shown} AS shown FROM {Impression._meta.db_table}
            WHERE person = %s AND placement <> '{LISTING}'
            ORDER BY time DESC LIMIT {list_limit}
        ) AS newest_impressions
        UNION ALL
        SELECT 0, 0, product, {_CLICK}, 0, 0, 0 FROM (
            SELECT product FROM {Click._meta.db_table} WHERE person = %s
            ORDER BY impression DESC LIMIT {list_limit}
        ) AS newest_clicks"""
