"""The relative lift of one arm over another, with its interval."""

from collections.abc import Sequence
from math import exp, inf, isinf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from recommender.engine.lift import Lift
from recommender.engine.statistics.boundaries import ALPHA, boundary
from recommender.engine.statistics.samples import Sample, adjusted


class _Mean(NamedTuple):
    """An arm's mean, and how far below and above it the truth may lie."""

    value: float
    below: float
    above: float


def compare(control: ArrayLike, treatment: ArrayLike) -> Lift:
    """The treatment's mean over the control's, less one, from one number for each person.

    With 95% confidence the true lift lies from `low` to `high` at every look at once, so a test may be
    stopped whenever it looks decided. Data that cannot bound the lift gives an infinite bound.
    """
    return sequential_lift(Sample.of(control), Sample.of(treatment))


def sequential_lifts(arms: Sequence[Sample]) -> list[Lift]:
    """Of each later arm over the first. They share the 5% (Bonferroni), so all hold together."""
    return [sequential_lift(arms[0], arm, ALPHA / (len(arms) - 1)) for arm in arms[1:]]


def sequential_lift(control: Sample, treatment: Sample, alpha: float = ALPHA) -> Lift:
    """`compare`, for samples that may know an earlier period."""
    lowest = -1.0 if (control + treatment).values.min(initial=0) >= 0 else -inf
    if not (control.size and treatment.size):
        return Lift(0.0, lowest, inf)
    control, treatment, shared = adjusted(control, treatment)
    both = control + treatment
    error = both.noise * (1 / control.size + 1 / treatment.size)
    old, new = (_mean(arm, both, boundary(error, alpha, arm.size - 1)) for arm in (control, treatment))
    return _ratio(old, new, boundary(error, alpha) * sqrt(shared) if shared else 0.0, lowest)


def fixed_lift(control: Sample, treatment: Sample, alpha: float = ALPHA) -> Lift:
    """The textbook interval: Welch's t on the log of the ratio. It holds for one planned look only."""
    control, treatment, _ = adjusted(control, treatment)
    if min(control.mean, treatment.mean) <= 0 or min(control.size, treatment.size) < 2:
        return Lift(Lift.between(control.mean, treatment.mean), -1.0, inf)
    errors = {arm: arm.noise / arm.size for arm in (control, treatment)}
    ratio, error = treatment.mean / control.mean, sum(errors.values())
    freedom = error**2 / sum(part**2 / (arm.size - 1) for arm, part in errors.items()) if error else 1
    factor = exp(min(stdtrit(freedom, 1 - alpha / 2) * sqrt(error), 100))
    return Lift(ratio - 1, ratio / factor - 1, ratio * factor - 1)


def _mean(arm: Sample, both: Sample, z: float) -> _Mean:
    """An arm that has met no large order yet looks both poorer and steadier than it is.

    So each side takes the less favourable of the arm's own skew and that of both arms together. And
    however alike its values are, chance may have kept about z² / 2 people out of it: people who spend
    nothing, or people who spend what is typical.
    """
    if isinf(z):
        return _Mean(arm.mean, inf, inf)
    error, unseen = arm.variance / arm.size, z * z / 2 / arm.size
    least, most = sorted([arm.skew / arm.size, both.skew / arm.size])
    below = max(_reach(z, error, -least), unseen * abs(arm.mean))
    return _Mean(arm.mean, below, max(_reach(z, error, most), unseen * both.typical))


def _reach(z: float, error: float, skew: float) -> float:
    """Solves d² = z² (error + ⅔ skew d), the form of Bernstein's bound: z standard errors, bent by skew."""
    bend = z * z * skew / 3
    return bend + sqrt(bend * bend + z * z * error)


def _ratio(control: _Mean, treatment: _Mean, shared: float, lowest: float) -> Lift:
    """Fieller's interval, with each arm's reach on the side that matters (Donner and Zou's MOVER)."""
    lift = Lift.between(control.value, treatment.value)
    if not np.isfinite([*control, *treatment]).all():
        return Lift(lift, lowest, inf)
    if lowest < -1:  # the ratio may be negative, and then the sides change places
        control, treatment = (_Mean(arm.value, *[max(arm[1:])] * 2) for arm in (control, treatment))
    a, b, c, root = _quadratic(control.value, control.below, treatment.value, treatment.above, shared)
    if lowest < -1:
        low, high = ((b - root) / a, (b + root) / a) if a > 0 else (-inf, inf)
    else:
        high = (b + root) / a if a > 0 else inf
        a, b, c, root = _quadratic(control.value, control.above, treatment.value, treatment.below, shared)
        low = c / (b + root) if c > 0 and b + root > 0 else 0.0
    return Lift(lift, min(low - 1, lift), max(high - 1, lift))


def _quadratic(x: float, dx: float, y: float, dy: float, shared: float) -> tuple[float, float, float, float]:
    """(y − r x)² = dy² + r² dx² + (1 − r)² shared², as a r² − 2 b r + c = 0: a, b, c and √(b² − a c)."""
    a, b, c = x * x - dx * dx - shared**2, x * y - shared**2, y * y - dy * dy - shared**2
    return a, b, c, sqrt(max(b * b - a * c, 0))
