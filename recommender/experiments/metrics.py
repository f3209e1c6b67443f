"""From what people did to one number for each of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender.engine.statistics import Sample, outlier_level
from recommender.engine.statistics.samples import Numbers
from recommender.experiments.facts import Facts
from recommender.experiments.figures import Purchases
from recommender.models import Metric

Mask = NDArray[np.bool_]


class Measured(NamedTuple):
    arms: list[Sample]
    cap: float | None = None


@dataclass(frozen=True, eq=False)
class Meter:
    """Measures a test in one currency. Orders in another count as purchases, but not as money."""

    facts: Facts
    currency: str

    def measure(self, metric: str, look: int) -> Measured:
        """As things stood at that look."""
        orders, sizes = self.facts.orders, self.facts.visitors[:, : look + 1].sum(axis=1)
        if metric == Metric.CLICKS:
            clickers = self.facts.clickers[:, : look + 1].sum(axis=1)
            return Measured([Sample.of_count(*pair) for pair in zip(clickers, sizes, strict=True)])
        is_last = look == self.facts.visitors.shape[1] - 1
        during = (orders.look >= 0) & ((orders.look <= look) | is_last)
        enrolled = [members & ((self._first_looks <= look) | is_last) for members in self._members]
        if metric == Metric.ORDER_VALUE:
            return self._order_values(during & self._is_priced, enrolled)
        values, cap = self._per_buyer(metric, during)
        # A guest's past shows only once they sign in, which their arm may have led them to do.
        before, _ = self._per_buyer(metric, (orders.look < 0) & ~orders.as_guest)
        arms = zip(enrolled, sizes, strict=True)
        return Measured([Sample.of(values[own], size, before[own]) for own, size in arms], cap)

    def purchases(self, *, before: bool) -> list[Purchases]:
        orders = self.facts.orders
        chosen = (((orders.look < 0) == before) & (orders.arm == arm) for arm in range(len(self._members)))
        return [
            Purchases(
                len(np.unique(orders.buyer[own])),
                int(own.sum()),
                float(orders.items[own].sum()),
                float(self._revenue[own].sum()),
            )
            for own in chosen
        ]

    def _per_buyer(self, metric: str, chosen: Mask) -> tuple[Numbers, float | None]:
        totals = self._total(self._revenue if metric == Metric.REVENUE else self.facts.orders.items, chosen)
        return (np.sign(totals), None) if metric == Metric.CONVERSION else _capped(totals)

    def _order_values(self, chosen: Mask, enrolled: list[Mask]) -> Measured:
        values, cap = _capped(self._revenue * chosen)
        totals, counts = self._total(values, chosen), self._total(np.ones_like(values), chosen)
        return Measured([Sample.of_ratio(totals[own], counts[own]) for own in enrolled], cap)

    def _total(self, values: Numbers, chosen: Mask) -> Numbers:
        return np.bincount(self.facts.orders.buyer, values * chosen).astype(np.float64)

    @cached_property
    def _revenue(self) -> Numbers:
        return self.facts.orders.revenue * (self.facts.orders.currency == self.currency)

    @property
    def _is_priced(self) -> Mask:
        return self._revenue > 0

    @cached_property
    def _first_orders(self) -> NDArray[np.intp]:
        return np.unique(self.facts.orders.buyer, return_index=True)[1]

    @cached_property
    def _first_looks(self) -> NDArray[np.int64]:
        return self.facts.orders.enrolled[self._first_orders]

    @cached_property
    def _members(self) -> list[Mask]:
        """For each arm, which buyers are in it."""
        return [self.facts.orders.arm[self._first_orders] == arm for arm in range(len(self.facts.visitors))]


def _capped(values: Numbers) -> tuple[Numbers, float | None]:
    level = outlier_level(values)
    return np.minimum(values, level), level if (values > level).any() else None
