"""The relative lift of one arm over another, with its interval."""

from collections.abc import Sequence
from math import exp, inf, isinf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from recommender.engine.lift import Lift
from recommender.engine.statistics.boundaries import ALPHA, boundary
from recommender.engine.statistics.samples import Sample, cuped


class _Estimate(NamedTuple):
    """An arm's mean, and how far below and above it the true mean may lie."""

    mean: float
    margin_below: float
    margin_above: float


def compare(control: ArrayLike, treatment: ArrayLike) -> Lift:
    """Returns the treatment's mean over the control's, less one, from one number for each person.

    With 95% confidence the true lift lies from `low` to `high` at every look at once, so a test may be
    stopped whenever it looks decided. Data that cannot bound the lift gives an infinite bound.
    """
    return sequential_lift(Sample.of(control), Sample.of(treatment))


def sequential_lifts(arms: Sequence[Sample]) -> list[Lift]:
    """Returns the lift of each later arm over the first. They share the 5% by Bonferroni's correction."""
    return [sequential_lift(arms[0], arm, ALPHA / (len(arms) - 1)) for arm in arms[1:]]


def sequential_lift(control: Sample, treatment: Sample, alpha: float = ALPHA) -> Lift:
    """Does what `compare` does, for samples, which may carry an earlier period for CUPED."""
    has_negatives = (control + treatment).values.min(initial=0) < 0
    lowest_possible = -inf if has_negatives else -1.0
    if not (control.size and treatment.size):
        return Lift(0.0, lowest_possible, inf)

    control, treatment, shared_variance = cuped(control, treatment)
    pooled = control + treatment
    variance = pooled.noise * (1 / control.size + 1 / treatment.size)
    old = _estimate(control, pooled, boundary(variance, alpha, control.size - 1))
    new = _estimate(treatment, pooled, boundary(variance, alpha, treatment.size - 1))
    shared_margin = boundary(variance, alpha) * sqrt(shared_variance) if shared_variance else 0.0

    lift = Lift.between(old.mean, new.mean)
    if not np.isfinite([*old, *new]).all():
        return Lift(lift, lowest_possible, inf)
    if has_negatives:
        low, high = _signed_ratio_interval(old, new, shared_margin)
    else:
        low, high = _ratio_interval(old, new, shared_margin)
    return Lift(lift, min(low - 1, lift), max(high - 1, lift))


def fixed_lift(control: Sample, treatment: Sample, alpha: float = ALPHA) -> Lift:
    """Returns the textbook interval, Welch's t on the log of the ratio. It holds for one look only."""
    control, treatment, _ = cuped(control, treatment)
    if min(control.mean, treatment.mean) <= 0 or min(control.size, treatment.size) < 2:
        return Lift(Lift.between(control.mean, treatment.mean), -1.0, inf)
    control_variance = control.noise / control.size
    treatment_variance = treatment.noise / treatment.size
    variance = control_variance + treatment_variance
    degrees_of_freedom = 1.0
    if variance:  # the Welch-Satterthwaite equation
        denominator = control_variance**2 / (control.size - 1) + treatment_variance**2 / (treatment.size - 1)
        degrees_of_freedom = variance**2 / denominator
    log_margin = stdtrit(degrees_of_freedom, 1 - alpha / 2) * sqrt(variance)
    factor = exp(min(log_margin, 100))
    ratio = treatment.mean / control.mean
    return Lift(ratio - 1, ratio / factor - 1, ratio * factor - 1)


def _estimate(arm: Sample, pooled: Sample, z: float) -> _Estimate:
    """Returns an arm's mean with margins of z standard errors, widened in two ways for skewed data.

    An arm that has met no large order yet understates both its mean and its variance. So each margin uses
    the arm's own skew or the pooled one, whichever makes it wider.

    Even where all values are alike, chance may have kept about z² / 2 unlike people out of the arm. So
    the margins allow at least for that many who spend nothing, or who spend what a typical buyer does.
    """
    if isinf(z):
        return _Estimate(arm.mean, inf, inf)
    variance = arm.variance / arm.size
    lower_skew, higher_skew = sorted([arm.skew / arm.size, pooled.skew / arm.size])
    unseen_share = z * z / 2 / arm.size
    below = max(_skewed_margin(z, variance, -lower_skew), unseen_share * abs(arm.mean))
    above = max(_skewed_margin(z, variance, higher_skew), unseen_share * pooled.size_weighted_mean)
    return _Estimate(arm.mean, below, above)


def _skewed_margin(z: float, variance: float, skew: float) -> float:
    """Solves d² = z² (variance + ⅔ skew d), as in Bernstein's bound. With no skew, d is z standard errors."""
    offset = z * z * skew / 3
    return offset + sqrt(offset * offset + z * z * variance)


def _ratio_interval(control: _Estimate, treatment: _Estimate, shared: float) -> tuple[float, float]:
    """Returns Fieller's interval for the ratio of two means that cannot be negative.

    Each bound uses each arm's margin on the side that matters to it (Donner and Zou's MOVER).
    """
    a, b, c, root = _fieller(
        control.mean, control.margin_below, treatment.mean, treatment.margin_above, shared
    )
    high = (b + root) / a if a > 0 else inf
    a, b, c, root = _fieller(
        control.mean, control.margin_above, treatment.mean, treatment.margin_below, shared
    )
    low = c / (b + root) if c > 0 and b + root > 0 else 0.0
    return low, high


def _signed_ratio_interval(control: _Estimate, treatment: _Estimate, shared: float) -> tuple[float, float]:
    """The same for means of either sign. Which side matters is then unknown, so the wider margin is used."""
    control_margin = max(control.margin_below, control.margin_above)
    treatment_margin = max(treatment.margin_below, treatment.margin_above)
    a, b, _, root = _fieller(control.mean, control_margin, treatment.mean, treatment_margin, shared)
    if a <= 0:  # the control's mean may be zero
        return -inf, inf
    return (b - root) / a, (b + root) / a


def _fieller(x: float, dx: float, y: float, dy: float, shared: float) -> tuple[float, float, float, float]:
    """Returns a, b, c and √(b² − a c) of the quadratic a r² − 2 b r + c = 0, whose roots bound r = y / x.

    It is (y − r x)² = dy² + r² dx² + (1 − r)² shared², where dx and dy are the margins of x and y, and
    `shared` is that of an error which both have.
    """
    a = x * x - dx * dx - shared**2
    b = x * y - shared**2
    c = y * y - dy * dy - shared**2
    return a, b, c, sqrt(max(b * b - a * c, 0))
