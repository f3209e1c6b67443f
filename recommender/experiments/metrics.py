"""Computes a metric for each participant of a test, as one sample for each arm."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender.engine.statistics import Sample, outlier_level
from recommender.engine.statistics.samples import Numbers
from recommender.experiments.figures import Purchases
from recommender.experiments.observations import Observations
from recommender.models import Metric

Mask = NDArray[np.bool_]


class Measurement(NamedTuple):
    arms: list[Sample]
    cap: float | None = None  # the level that outliers were cut to, if any were


@dataclass(frozen=True, eq=False)
class MetricCalculator:
    """Measures a test in one currency. Orders in another count as purchases, but not as money."""

    observations: Observations
    currency: str

    @property
    def last_look(self) -> int:
        return self.observations.visitors.shape[1] - 1

    def measure(self, metric: str, look: int) -> Measurement:
        """Returns each arm's sample as it stood at a look."""
        sizes = self.observations.visitors[:, : look + 1].sum(axis=1)
        if metric == Metric.CLICKS:
            clickers = self.observations.clickers[:, : look + 1].sum(axis=1)
            samples = [Sample.of_count(count, size) for count, size in zip(clickers, sizes, strict=True)]
            return Measurement(samples)

        orders = self.observations.orders
        is_during = orders.look >= 0
        buyers_by_arm = self._buyers_by_arm
        if look != self.last_look:
            is_during &= orders.look <= look
            buyers_by_arm = [in_arm & (self._first_looks <= look) for in_arm in buyers_by_arm]
        if metric == Metric.ORDER_VALUE:
            return self._order_values(is_during & self._is_priced, buyers_by_arm)

        values, cap = self._per_buyer(metric, is_during)
        # CUPED's covariate must not depend on the arm. A guest's earlier orders show only once they sign
        # in, which their arm may have led them to do, so those are left out.
        before, _ = self._per_buyer(metric, (orders.look < 0) & ~orders.as_guest)
        samples = []
        for in_arm, size in zip(buyers_by_arm, sizes, strict=True):
            samples.append(Sample.of(values[in_arm], size, before[in_arm]))
        return Measurement(samples, cap)

    def purchases(self, *, before: bool) -> list[Purchases]:
        """Returns each arm's totals, either before the test or during it."""
        orders = self.observations.orders
        in_period = (orders.look < 0) == before
        totals = []
        for arm in range(len(self.observations.visitors)):
            chosen = in_period & (orders.arm == arm)
            totals.append(
                Purchases(
                    buyers=len(np.unique(orders.buyer[chosen])),
                    orders=int(chosen.sum()),
                    items=float(orders.items[chosen].sum()),
                    revenue=float(self._revenue[chosen].sum()),
                )
            )
        return totals

    def _per_buyer(self, metric: str, chosen: Mask) -> tuple[Numbers, float | None]:
        """Returns each buyer's value over the chosen orders, and the cap if one was applied."""
        if metric == Metric.REVENUE:
            return _capped(self._total(self._revenue, chosen))
        items = self._total(self.observations.orders.items, chosen)
        if metric == Metric.CONVERSION:
            return np.sign(items), None
        return _capped(items)

    def _order_values(self, chosen: Mask, buyers_by_arm: list[Mask]) -> Measurement:
        values, cap = _capped(self._revenue * chosen)
        totals = self._total(values, chosen)
        counts = self._total(np.ones_like(values), chosen)
        return Measurement([Sample.of_ratio(totals[in_arm], counts[in_arm]) for in_arm in buyers_by_arm], cap)

    def _total(self, values: Numbers, chosen: Mask) -> Numbers:
        """Sums the chosen orders' values by buyer."""
        return np.bincount(self.observations.orders.buyer, values * chosen).astype(np.float64)

    @cached_property
    def _revenue(self) -> Numbers:
        return self.observations.orders.revenue * (self.observations.orders.currency == self.currency)

    @property
    def _is_priced(self) -> Mask:
        return self._revenue > 0

    @cached_property
    def _first_orders(self) -> NDArray[np.intp]:
        """The position of one order of each buyer."""
        return np.unique(self.observations.orders.buyer, return_index=True)[1]

    @cached_property
    def _first_looks(self) -> NDArray[np.int64]:
        return self.observations.orders.enrolled[self._first_orders]

    @cached_property
    def _buyers_by_arm(self) -> list[Mask]:
        """For each arm, which buyers are in it."""
        arm_of_buyer = self.observations.orders.arm[self._first_orders]
        return [arm_of_buyer == arm for arm in range(len(self.observations.visitors))]


def _capped(values: Numbers) -> tuple[Numbers, float | None]:
    """Winsorizes the values. Returns them with the cap, or with None if no value was above it."""
    cap = outlier_level(values)
    if (values > cap).any():
        return np.minimum(values, cap), cap
    return values, None
