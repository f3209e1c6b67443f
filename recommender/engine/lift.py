"""The result of a comparison. It is apart from the statistics so that reading one loads no numpy."""

from math import copysign, inf
from typing import NamedTuple


class Lift(NamedTuple):
    """A relative change with its interval: 0.1 is 10% more."""

    lift: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 0 or self.high < 0

    @staticmethod
    def between(control: float, treatment: float) -> float:
        if control:
            return treatment / control - 1
        return copysign(inf, treatment) if treatment else 0.0
