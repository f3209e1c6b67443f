"""Limits on how much one caller may ask in a minute. Where the cache is away, there are none."""

from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from time import time

from django.core.cache import BaseCache
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from recommender.conf import conf
from recommender.core import caching

RATES = {"person": 600, "address": 3000, "server": 120_000, "script": 3000}

_WINDOW = 60

Address = IPv4Address | IPv6Address


def seconds_to_wait(cost: int = 1, **callers: str) -> int:
    """Charges each caller, named by their rate. Gives 0 unless one of them is over it."""
    now = int(time())
    limits = _limits(now, callers)
    is_over = bool(limits) and caching.with_timeout(partial(_charge, limits, cost), False)
    return _rest_of_window(now) if is_over else 0


def script_seconds_to_wait(request: HttpRequest) -> int:
    """For the widgets' script. Each process counts for itself, so that no page waits for the cache."""
    now, address = int(time()), _client_address(request)
    if not (address and address.is_global):  # probably a proxy, which all shoppers share
        return 0
    is_over = _charge(_limits(now, {"script": _network(address)}), 1, caching.local)
    return _rest_of_window(now) if is_over else 0


def network_of(request: HttpRequest) -> str:
    """Where a request comes from, or "" if that is not known."""
    address = _client_address(request)
    return _network(address) if address else ""


def _limits(now: int, callers: dict[str, str]) -> dict[str, int]:
    """By cache key: a keyed hash that changes every minute, so the cache holds no address."""
    rates = RATES | conf.rates
    return {
        _cache_key(f"recommender.{name}.{now // _WINDOW}", who): rate
        for name, who in callers.items()
        if who and (rate := rates[name]) is not None
    }


def _cache_key(salt: str, who: str) -> str:
    return "recommender:rate:" + salted_hmac(salt, who, algorithm="sha256").hexdigest()


def _charge(limits: dict[str, int], cost: int, cache: BaseCache) -> bool:
    """It stops at the first who is over, so one person cannot use up what their address has."""
    return any(_add(cache, key, cost) > limit for key, limit in limits.items())


def _add(cache: BaseCache, key: str, cost: int) -> int:
    try:
        return cache.incr(key, cost)
    except ValueError:
        return cost if cache.add(key, cost, 2 * _WINDOW) else cache.incr(key, cost)


def _rest_of_window(now: int) -> int:
    return _WINDOW - now % _WINDOW


def _client_address(request: HttpRequest) -> Address | None:
    """Proxies append to X-Forwarded-For, so only its end can be trusted. Ours have private addresses."""
    forwarded = filter(None, request.META.get("HTTP_X_FORWARDED_FOR", "").rsplit(",", 10))
    hops = [*forwarded, request.META.get("REMOTE_ADDR", "")][::-1]
    if conf.proxies is not None:
        return _parse(hops[min(conf.proxies, len(hops) - 1)])
    address = None
    for address in filter(None, map(_parse, hops)):
        if address.is_global:
            break
    return address


def _parse(text: str) -> Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _network(address: Address) -> str:
    """One IPv6 customer has a whole /64."""
    return address.packed[:8].hex()
