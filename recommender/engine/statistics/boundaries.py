"""How many standard errors an interval must span to hold at every look at once."""

from math import expm1, inf, log, log1p, sqrt

ALPHA = 0.05

# The spread of the mixture over relative lifts. Any value is valid. This one makes the boundary lowest
# for lifts near 25%, and keeps it within 11% of that from 6% to 60%.
_LIFT_SCALE = 0.25


def boundary(variance: float, alpha: float = ALPHA, degrees_of_freedom: float = inf) -> float:
    """Returns the critical value of Robbins' normal mixture, for a relative lift with this variance.

    The likelihood ratio, averaged over lifts, is a martingale, so by Ville's inequality the chance that it
    ever passes 1 / alpha is at most alpha. With finite degrees of freedom the ratio is that of t statistics,
    which allows for a variance that is itself estimated.
    """
    information = _LIFT_SCALE**2 / max(variance, 1e-12)
    if not information or degrees_of_freedom < 1:
        return inf
    threshold = log1p(information) - 2 * log(alpha)
    shrinkage = information / (1 + information)
    if degrees_of_freedom == inf:
        return sqrt(threshold / shrinkage)
    t_threshold = -expm1(-threshold / (degrees_of_freedom + 1))
    if shrinkage <= t_threshold:
        return inf  # too few people for any t statistic to pass
    return sqrt(degrees_of_freedom * t_threshold / (shrinkage - t_threshold))
