"""Power analysis. `noise` is a metric's variance over its squared mean, as in `Sample.noise`."""

from collections.abc import Sequence
from math import inf, isfinite, sqrt
from statistics import NormalDist

from recommender.engine.statistics.boundaries import ALPHA, boundary

_Z_FOR_POWER = NormalDist().inv_cdf(0.8)


def detectable_lift(noise: float, people: float, shares: Sequence[float], *, one_look: bool = False) -> float:
    """Returns the minimum detectable lift over the first arm, at 80% power, for `people` in all arms."""
    if not people or not isfinite(noise):
        return inf
    control_size = people * shares[0] / sum(shares)
    treatment_size = people * min(shares[1:]) / sum(shares)
    alpha = ALPHA / (len(shares) - 1)  # Bonferroni
    variance = noise * (1 / control_size + 1 / treatment_size)
    critical_value = NormalDist().inv_cdf(1 - alpha / 2) if one_look else boundary(variance, alpha)
    z = critical_value + _Z_FOR_POWER
    # The variance of purchases grows with their mean, so this solves
    # lift² = z² (variance + noise × lift / treatment_size).
    offset = z * z * noise / treatment_size / 2
    return offset + sqrt(offset * offset + z * z * variance)


def people_needed(noise: float, lift: float, shares: Sequence[float], *, one_look: bool = False) -> float:
    """Returns the sample size for a lift, by bisection on `detectable_lift`."""
    few, many = 1.0, 1e12
    if detectable_lift(noise, many, shares, one_look=one_look) > lift:
        return inf
    while many > few * 1.0001:
        middle = sqrt(few * many)
        if detectable_lift(noise, middle, shares, one_look=one_look) > lift:
            few = middle
        else:
            many = middle
    return many
