"""What a test can find, and how many people that takes. `noise` is `Sample.noise`."""

from collections.abc import Sequence
from math import inf, isfinite, sqrt
from statistics import NormalDist

from recommender.engine.statistics.boundaries import ALPHA, boundary

_POWER = NormalDist().inv_cdf(0.8)


def detectable_lift(noise: float, people: float, shares: Sequence[float], *, one_look: bool = False) -> float:
    """The smallest lift over the first arm that `people`, in all arms together, show four times in five."""
    if not people or not isfinite(noise):
        return inf
    control, treatment = (people * share / sum(shares) for share in (shares[0], min(shares[1:])))
    alpha, error = ALPHA / (len(shares) - 1), noise * (1 / control + 1 / treatment)
    z = (NormalDist().inv_cdf(1 - alpha / 2) if one_look else boundary(error, alpha)) + _POWER
    # The variance of purchases grows with their mean: lift² = z² (error + noise × lift / treatment).
    bend = z * z * noise / treatment / 2
    return bend + sqrt(bend * bend + z * z * error)


def people_needed(noise: float, lift: float, shares: Sequence[float], *, one_look: bool = False) -> float:
    """The inverse of `detectable_lift`."""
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
