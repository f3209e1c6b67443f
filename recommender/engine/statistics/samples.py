"""One number for each person of an arm, and what is done to the numbers before arms are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[np.float64]

_OUTLIER_QUANTILE = 0.99
_MIN_BUYERS_TO_CAP = 20
_MIN_BUYERS_FOR_CUPED = 30  # people who bought in both periods: a slope from fewer would fit their noise


@dataclass(frozen=True, eq=False)
class Sample:
    """One arm's values. They have weights, so that a million people who bought nothing take one entry."""

    values: Numbers
    weights: Numbers  # how many people each entry stands for
    before: Numbers  # the same measure, from before the test

    @classmethod
    def of(cls, values: ArrayLike, size: int | None = None, before: ArrayLike | None = None) -> Self:
        """Returns a sample of these values, padded with zeros to `size` people."""
        listed = np.asarray(values, np.float64)
        earlier = np.zeros_like(listed) if before is None else np.asarray(before, np.float64)
        if listed.ndim != 1 or not np.isfinite(listed).all():
            raise ValueError("A sample must be a flat array with one finite number for each person.")
        weights = np.ones(len(listed))
        if size is None or size <= len(listed):
            return cls(listed, weights, earlier)
        return cls(np.append(listed, 0), np.append(weights, size - len(listed)), np.append(earlier, 0))

    @classmethod
    def of_count(cls, count: int, size: int) -> Self:
        """Returns a sample of `size` people, in which `count` have the value 1 and the others 0."""
        return cls(np.array([1.0, 0.0]), np.array([count, max(size - count, 0)], np.float64), np.zeros(2))

    @classmethod
    def of_ratio(cls, totals: Numbers, counts: Numbers) -> Self:
        """Returns a sample for `sum(totals) / sum(counts)`, such as revenue per order, by the delta method.

        One person's orders are not independent. Each person gets the ratio plus their own influence on it,
        which gives numbers with the ratio's mean and, to first order, its variance.
        """
        totals, counts = totals[counts > 0], counts[counts > 0]
        if not len(counts):
            return cls.of([])
        ratio = totals.sum() / counts.sum()
        return cls.of(ratio + (totals - ratio * counts) / counts.mean())

    def __add__(self, other: Self) -> Self:
        columns = zip(self._columns, other._columns, strict=True)
        return type(self)(*map(np.concatenate, columns))

    @property
    def _columns(self) -> tuple[Numbers, ...]:
        return self.values, self.weights, self.before

    @cached_property
    def size(self) -> float:
        return float(self.weights.sum())

    def average(self, numbers: Numbers) -> float:
        return float((self.weights * numbers).sum() / self.size) if self.size else 0.0

    @cached_property
    def mean(self) -> float:
        return self.average(self.values)

    @cached_property
    def variance(self) -> float:
        return self.average((self.values - self.mean) ** 2) * self.size / max(self.size - 1, 1)

    @cached_property
    def skew(self) -> float:
        """The third central moment over the second: how fast the variance grows with the mean."""
        deviations = self.values - self.mean
        return self.average(deviations * deviations**2) / self.variance if self.variance else 0.0

    @cached_property
    def size_weighted_mean(self) -> float:
        """E[x²] / E[|x|]: what a typical buyer spends, undiluted by the zeros."""
        size = self.average(np.abs(self.values))
        return self.average(self.values**2) / size if size else 0.0

    @property
    def noise(self) -> float:
        """The variance over the squared mean. It alone decides how many people a relative lift takes."""
        return self.variance / self.mean**2 if self.mean else np.inf


def cuped(control: Sample, treatment: Sample) -> tuple[Sample, Sample, float]:
    """Applies CUPED (Deng et al., 2013): subtracts from each value what the earlier period predicts of it.

    The third result is the variance of an error that the two adjusted means share.
    """
    both = control + treatment
    if np.count_nonzero(both.values * both.before) < _MIN_BUYERS_FOR_CUPED or not np.ptp(both.before):
        return control, treatment, 0.0
    mean_before = both.average(both.before)
    variance_before = both.average((both.before - mean_before) ** 2)
    slope = both.average((both.before - mean_before) * both.values) / variance_before
    control, treatment = (
        replace(arm, values=arm.values - slope * (arm.before - mean_before)) for arm in (control, treatment)
    )
    return control, treatment, slope**2 * variance_before / both.size


def noise_of(arms: Sequence[Sample]) -> float:
    """Returns the `noise` of all arms together, after CUPED."""
    everyone = sum(arms[1:], arms[0])
    return cuped(everyone, Sample.of([]))[0].noise


def outlier_level(values: Numbers) -> float:
    """Returns the 99th percentile of the positive values. Pass all arms together, so as to favour none."""
    values = values[values > 0]
    if len(values) < _MIN_BUYERS_TO_CAP:
        return np.inf
    return float(np.quantile(values, _OUTLIER_QUANTILE, method="lower"))
