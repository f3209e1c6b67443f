"""How many standard errors an interval must span to hold at every look at once."""

from math import expm1, inf, log, log1p, sqrt

ALPHA = 0.05

# The spread of the mixture over relative lifts. Any value is valid. This one makes the boundary lowest
# for lifts near 25%, and keeps it within 11% of that from 6% to 60%.
_LIFT_SCALE = 0.25


def boundary(error: float, alpha: float = ALPHA, freedom: float = inf) -> float:
    """Robbins' normal mixture, for a relative lift whose squared standard error is `error`.

    The likelihood ratio, averaged over lifts, is a martingale, so by Ville's inequality it ever passes
    1 / alpha with a chance of at most alpha. With finite degrees of `freedom` it is the ratio of
    t statistics, which allows for a variance that is itself estimated.
    """
    information = _LIFT_SCALE**2 / max(error, 1e-12)
    if not information or freedom < 1:
        return inf
    evidence = log1p(information) - 2 * log(alpha)
    share = information / (1 + information)
    if freedom == inf:
        return sqrt(evidence / share)
    step = -expm1(-evidence / (freedom + 1))
    return sqrt(freedom * step / (share - step)) if share > step else inf
