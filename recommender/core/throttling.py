"""Limits on how much one caller may ask in a minute. While the cache is unavailable, there are none."""

from functools import partial
from time import time

from django.core.cache import BaseCache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from recommender.conf import conf
from recommender.core import caching
from recommender.core.addresses import origin_of

RATES = {"person": 600, "address": 3000, "proxy": 60_000, "server": 120_000, "script": 3000}

_WINDOW_SECONDS = 60


def seconds_to_wait(cost: int = 1, **callers: str) -> int:
    """Charges each caller, keyed by the name of their rate. Returns 0 unless one of them is over it."""
    now = int(time())
    limits = _limits(now, callers)
    if not limits:
        return 0
    is_over = caching.with_timeout(partial(_charge, limits, cost), False)
    return _rest_of_window(now) if is_over else 0


def script_seconds_to_wait(request: HttpRequest) -> int:
    """The same for the widgets' script. Each process counts alone, so that no page waits for the cache."""
    now = int(time())
    origin = origin_of(request)
    limits = _limits(now, {"script": origin.client, "proxy": origin.proxy})
    if _charge(limits, 1, caching.local):
        return _rest_of_window(now)
    return 0


def _limits(now: int, callers: dict[str, str]) -> dict[str, int]:
    """Returns each caller's rate by cache key. Keys are hashes that change every minute, not addresses."""
    rates = RATES | conf.rates
    limits = {}
    for name, caller in callers.items():
        rate = rates[name]
        if not caller or rate is None:
            continue
        digest = salted_hmac(f"recommender.{name}.{now // _WINDOW_SECONDS}", caller, algorithm="sha256")
        limits[f"recommender:rate:{digest.hexdigest()}"] = rate
    return limits


def _charge(limits: dict[str, int], cost: int, cache: BaseCache) -> bool:
    """Adds the cost to each count, and returns whether one is over its limit.

    It stops at the first that is, so that one person cannot use up the allowance of their address.
    """
    return any(_increment(cache, key, cost) > limit for key, limit in limits.items())


def _increment(cache: BaseCache, key: str, cost: int) -> int:
    try:
        return cache.incr(key, cost)
    except ValueError:  # the first request of this minute
        if cache.add(key, cost, 2 * _WINDOW_SECONDS):
            return cost
        return cache.incr(key, cost)


def _rest_of_window(now: int) -> int:
    return _WINDOW_SECONDS - now % _WINDOW_SECONDS
