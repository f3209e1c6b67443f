"""Finds the network that a request comes from, through any proxies, for the rate limits."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

from django.http import HttpRequest

from recommender.conf import conf

Address = IPv4Address | IPv6Address

_MAX_HOPS = 10
_FORWARDED_FOR = re.compile(r'\bfor="?([^;,"]*)', re.IGNORECASE)  # RFC 7239
_SINGLE_ADDRESS_HEADERS = ("HTTP_X_REAL_IP", "HTTP_CF_CONNECTING_IP", "HTTP_TRUE_CLIENT_IP")


class Origin(NamedTuple):
    """The keys under which a request is counted. An empty one is not counted."""

    client: str = ""  # one shopper's network, where that is known
    proxy: str = ""  # what many shoppers may share


def origin_of(request: HttpRequest) -> Origin:
    hops = _hops(request)
    if conf.proxies is not None:
        client = hops[max(len(hops) - 1 - conf.proxies, 0)]
        is_forwarded = len(hops) > 1
        if client and (is_forwarded or conf.proxies == 0):
            return Origin(client=_network(client))
        return Origin(proxy="unknown")

    # The shop's own proxies have private addresses.
    public = [_network(hop) for hop in hops if hop and hop.is_global]
    if not public:
        return Origin(proxy="unknown")
    if len(public) == 1:
        return Origin(client=public[0])
    # The nearest is either a CDN or a client that has made up the others. So each client that it names
    # gets an allowance, together they get a larger one, and none can use up that of someone elsewhere.
    farthest, nearest = public[0], public[-1]
    return Origin(client=f"{farthest} via {nearest}", proxy=nearest)


def _hops(request: HttpRequest) -> list[Address | None]:
    """Returns the addresses from the client to the server's own peer, with None for any unreadable one."""
    hops = [*_forwarded(request)[-_MAX_HOPS:], request.META.get("REMOTE_ADDR", "")]
    return [_parse(hop) for hop in hops]


def _forwarded(request: HttpRequest) -> list[str]:
    meta = request.META
    if meta.get("HTTP_X_FORWARDED_FOR"):
        return meta["HTTP_X_FORWARDED_FOR"].rsplit(",", _MAX_HOPS)
    if meta.get("HTTP_FORWARDED"):
        return _FORWARDED_FOR.findall(meta["HTTP_FORWARDED"])
    for header in _SINGLE_ADDRESS_HEADERS:
        if meta.get(header):
            return [meta[header]]
    return []


def _parse(text: str) -> Address | None:
    """Reads an address that may have a port, as in 192.0.2.1:443 or [2001:db8::1]:443."""
    host = text.strip()
    if host.startswith("["):
        host = host[1:].partition("]")[0]
    elif host.count(":") == 1:
        host = host.partition(":")[0]
    try:
        address = ip_address(host)
    except ValueError:
        return None
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address


def _network(address: Address) -> str:
    """Returns an IPv4 address, or the /64 of an IPv6 address, since one household has all of that."""
    return address.packed[:8].hex()
