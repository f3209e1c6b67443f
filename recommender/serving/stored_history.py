"""What the stages know of a person's past."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from recommender.core.ratings import on_engine_scale
from recommender.engine.data import Floats, History
from recommender.engine.terms import Kind
from recommender.serving.history_table import (
    AMOUNT,
    EMPTY_TABLE,
    KIND,
    PRODUCT,
    ROUTE,
    SECONDS,
    TIME,
    ProductNumbers,
)

_TIMELESS_COLUMNS = [PRODUCT, KIND, AMOUNT, SECONDS, ROUTE]


@dataclass(frozen=True, eq=False)
class StoredHistory:
    """A person's events and ratings, in the shop's own keys and on its own rating scale."""

    table: Floats = field(default_factory=EMPTY_TABLE.copy)  # as `history_table` describes it
    numbers: ProductNumbers = field(default_factory=ProductNumbers)
    withdrawn: frozenset[str] = frozenset()  # returned, or taken off the wish list; models never see these
    is_cut_short: bool = False  # whether the person may have older events than these
    fatigue: Mapping[str, int] = field(default_factory=dict)  # as `fatigue_levels` returns it

    @property
    def time(self) -> Floats:
        return self.table[TIME]

    @cached_property
    def product(self) -> Sequence[str]:
        """The key of each event's product."""
        return tuple(self.numbers.keys_of(self.table[PRODUCT]))

    def rows(self) -> list[tuple]:
        """Returns the events as the history query does, oldest first."""
        columns = self.table.tolist()
        columns[PRODUCT] = self.product
        return list(zip(*columns, strict=True))

    @cached_property
    def timeless_digest(self) -> int:
        """A hash of all that a model reads, except for the events' times."""
        return hash((self.numbers.digest, self.table[_TIMELESS_COLUMNS].tobytes(), self.withdrawn))

    @cached_property
    def digest(self) -> int:
        return hash((self.timeless_digest, self.time.tobytes()))

    @cached_property
    def for_engine(self) -> History:
        """The history as a model reads it. Its products are indexes into `numbers.keys`."""
        table = self.table
        if self.withdrawn:
            table = table[:, ~self.numbers.are_among(table[PRODUCT], self.withdrawn)]
        kind = table[KIND].astype(np.int8)
        quantity = table[AMOUNT].astype(np.float32)
        rating = np.full(len(kind), np.nan, np.float32)
        (rated,) = (kind == Kind.RATING.value).nonzero()
        if len(rated):
            rating[rated] = on_engine_scale(table[AMOUNT, rated])
            quantity[rated] = 1
        return History(
            product=table[PRODUCT].astype(np.intp),
            kind=kind,
            time=table[TIME],
            quantity=quantity,
            rating=rating,
            seconds=table[SECONDS].astype(np.float32),
            route=table[ROUTE].astype(np.int8),
        )

    def plus(self, product: str, kind: Kind, time: float) -> Self:
        """Returns the history with one more event, which is not stored."""
        numbers = ProductNumbers()
        table = numbers.table_of([*self.rows(), (time, 0, product, kind.value, 1, 0, 0)])
        return replace(self, table=table, numbers=numbers, withdrawn=self.withdrawn - {product})

    def latest_first(self, kind: Kind) -> list[str]:
        """Returns the distinct products that have an event of this kind, from the latest event back."""
        numbers = self.table[PRODUCT, self.table[KIND] == kind.value]
        return list(dict.fromkeys(self.numbers.keys_of(numbers[::-1])))

    def last_time(self, product: str, kind: Kind) -> float:
        """Returns when the product last had an event of this kind, or 0 if it has none."""
        if product not in self.numbers.by_key:
            return 0
        is_match = (self.table[PRODUCT] == self.numbers.by_key[product]) & (self.table[KIND] == kind.value)
        return float(self.time[is_match].max(initial=0))

    def products_with(self, kinds: Iterable[Kind]) -> set[str]:
        """Returns the products that have an event of any of these kinds."""
        products: set[str] = set()
        for kind in kinds:
            products.update(self.latest_first(kind))
        return products

    @cached_property
    def ratings(self) -> Mapping[str, float]:
        """The person's ratings by product, on the engine's scale."""
        (rated,) = (self.table[KIND] == Kind.RATING.value).nonzero()
        if not len(rated):
            return {}
        values = on_engine_scale(self.table[AMOUNT, rated]).tolist()
        return dict(zip(self.numbers.keys_of(self.table[PRODUCT, rated]), values, strict=True))

    def strongest_kind(self, product: str) -> int | None:
        """Returns the weightiest `Kind` of the person's events with a product, if there is any."""
        if product not in self.numbers.by_key:
            return None
        kinds = self.table[KIND][self.table[PRODUCT] == self.numbers.by_key[product]].tolist()
        return int(max(kinds)) if kinds else None
