"""The result of a comparison. It is apart from the statistics so that reading one loads no numpy."""

from math import copysign, inf
from typing import NamedTuple

_WIDEST_INFORMATIVE = 3.0  # as from −100% to +200%


class Lift(NamedTuple):
    """A relative change with its interval: 0.1 is 10% more."""

    lift: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def is_informative(self) -> bool:
        """Whether the interval is narrow enough to show. With a handful of orders, it can be any width."""
        return self.high - self.low <= _WIDEST_INFORMATIVE

    @staticmethod
    def between(control: float, treatment: float) -> float:
        if control:
            return treatment / control - 1
        return copysign(inf, treatment) if treatment else 0.0
