"""Exact sequential tests of how people divide: between arms, or between two things that they may prefer."""

from collections.abc import Sequence
from math import exp, inf, lgamma, log

from scipy.optimize import brentq

from recommender.engine.lift import Lift
from recommender.engine.statistics.boundaries import ALPHA

_MISMATCH_ALPHA = 0.001
# How closely the mixtures gather around the expected shares. Any value is valid.
_MISMATCH_PRIOR = 100
_PREFERENCE_PRIOR = 10
_MOST_LOG_ODDS = 30


def is_mismatched(counts: Sequence[int], shares: Sequence[float]) -> bool:
    """Whether arms have missed their shares. A sound split ever seems to in one test of a thousand."""
    chances = [share / sum(shares) for share in shares]
    priors = [_MISMATCH_PRIOR * chance for chance in chances]
    return _evidence(counts, chances, priors) > -log(_MISMATCH_ALPHA)


def preference(first: int, second: int) -> Lift:
    """How many more people prefer the second of two things than the first, from the two counts."""

    def excess(log_odds: float) -> float:
        chances = [1 / (1 + exp(log_odds)), 1 / (1 + exp(-log_odds))]
        return _evidence([first, second], chances, [_PREFERENCE_PRIOR] * 2) + log(ALPHA)

    likeliest = log((second + 1e-6) / (first + 1e-6))
    low = exp(brentq(excess, -_MOST_LOG_ODDS, likeliest)) if excess(-_MOST_LOG_ODDS) > 0 else 0
    high = exp(brentq(excess, likeliest, _MOST_LOG_ODDS)) if excess(_MOST_LOG_ODDS) > 0 else inf
    return Lift(Lift.between(first, second), low - 1, high - 1)


def _evidence(counts: Sequence[int], chances: Sequence[float], priors: Sequence[float]) -> float:
    """The log of the counts' likelihood under a Dirichlet mixture over that under `chances`: a martingale."""
    evidence = lgamma(sum(priors)) - lgamma(sum(priors) + sum(counts))
    for count, chance, prior in zip(counts, chances, priors, strict=True):
        evidence += lgamma(prior + count) - lgamma(prior) - count * log(chance)
    return evidence
