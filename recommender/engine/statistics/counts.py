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
_MAX_LOG_ODDS = 30


def is_mismatched(counts: Sequence[int], shares: Sequence[float]) -> bool:
    """Tests for a sample-ratio mismatch. Over all looks, one sound test in a thousand is flagged."""
    probabilities = [share / sum(shares) for share in shares]
    priors = [_MISMATCH_PRIOR * probability for probability in probabilities]
    return _log_bayes_factor(counts, probabilities, priors) > -log(_MISMATCH_ALPHA)


def preference(first: int, second: int) -> Lift:
    """Returns the ratio of the second count of votes to the first, less one, with its interval."""

    def excess(log_odds: float) -> float:
        """Positive where the counts reject these odds."""
        probabilities = [1 / (1 + exp(log_odds)), 1 / (1 + exp(-log_odds))]
        return _log_bayes_factor([first, second], probabilities, [_PREFERENCE_PRIOR] * 2) + log(ALPHA)

    likeliest = log((second + 1e-6) / (first + 1e-6))
    low, high = 0.0, inf
    if excess(-_MAX_LOG_ODDS) > 0:
        low = exp(brentq(excess, -_MAX_LOG_ODDS, likeliest))
    if excess(_MAX_LOG_ODDS) > 0:
        high = exp(brentq(excess, likeliest, _MAX_LOG_ODDS))
    return Lift(Lift.between(first, second), low - 1, high - 1)


def _log_bayes_factor(
    counts: Sequence[int], probabilities: Sequence[float], priors: Sequence[float]
) -> float:
    """Returns the log likelihood ratio of the counts: a Dirichlet mixture against `probabilities`.

    The ratio is a martingale if the probabilities are right, so it may be checked at every look.
    """
    evidence = lgamma(sum(priors)) - lgamma(sum(priors) + sum(counts))
    for count, probability, prior in zip(counts, probabilities, priors, strict=True):
        evidence += lgamma(prior + count) - lgamma(prior) - count * log(probability)
    return evidence
