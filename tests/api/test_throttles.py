import socket

import pytest
from django.core.cache import cache

from recommender.core import caching, throttling
from tests.helpers import events

VIEW = {"kind": "view", "product": "tea-1"}


@pytest.fixture(autouse=True)
def _one_minute(monkeypatch):
    monkeypatch.setattr(throttling, "time", lambda: 15)


def test_each_event_of_a_batch_counts_against_its_own_sender(guest, new_guest, settings):
    settings.RECOMMENDER_RATES = {"person": 5}

    assert guest.post("events/batch/", events=[VIEW] * 5).status_code == 200
    response = guest.view()
    assert (response.status_code, response["Retry-After"], response.json()["code"]) == (
        429,
        "45",
        "throttled",
    )
    assert new_guest().view().status_code == 200
    assert len(events()) == 6


def test_the_next_minute_starts_afresh(guest, settings, monkeypatch):
    settings.RECOMMENDER_RATES = {"person": 1}
    assert [guest.view().status_code for _ in range(2)] == [200, 429]

    monkeypatch.setattr(throttling, "time", lambda: 60)
    assert guest.view().status_code == 200


def test_new_tokens_do_not_get_round_the_limit_and_a_server_has_its_own(new_guest, server, settings):
    settings.RECOMMENDER_RATES = {"address": 5}
    settings.RECOMMENDER_PROXIES = 0

    assert [new_guest().view().status_code for _ in range(3)] == [200, 200, 429]
    assert server.view(customer="c1").status_code == 200
    assert not any("127.0.0.1" in key or "7f000001" in key for key in cache._cache)


PROXIES = {
    "a proxy of the shop's": (None, "10.0.0.1", "X-Forwarded-For", "81.2.69.{}, 10.0.0.2"),
    "a port": (None, "10.0.0.1", "X-Forwarded-For", "81.2.69.{}:50123"),
    "IPv6 with a port": (None, "10.0.0.1", "X-Forwarded-For", "[2a00:1:2:{}::1]:50123"),
    "a Unix socket": (None, "", "X-Forwarded-For", "nonsense, ::ffff:81.2.69.{}"),
    "a CDN": (None, "104.16.0.1", "X-Forwarded-For", "81.2.69.{}"),
    "a CDN and a proxy": (None, "10.0.0.1", "X-Forwarded-For", "81.2.69.{}, 104.16.0.1"),
    "two counted proxies": (2, "10.0.0.1", "X-Forwarded-For", "81.2.69.200, 81.2.69.{}:1, 104.16.0.1"),
    "RFC 7239": (None, "10.0.0.1", "Forwarded", 'for="81.2.69.{}:50123";proto=https, for=10.0.0.2'),
    "X-Real-IP": (None, "10.0.0.1", "X-Real-IP", "81.2.69.{}"),
}


def script_status(client, peer, headers=None):
    url = "/recommender/widgets/attention/"
    return client.post(url, {}, "application/json", REMOTE_ADDR=peer, headers=headers).status_code


@pytest.mark.parametrize(("proxies", "peer", "header", "value"), PROXIES.values(), ids=PROXIES)
def test_behind_a_proxy_each_shopper_has_their_own_limit(db, client, settings, proxies, peer, header, value):
    settings.RECOMMENDER_PROXIES = proxies
    settings.RECOMMENDER_RATES = {"script": 1}

    statuses = [script_status(client, peer, {header: value.format(shopper)}) for shopper in (1, 2, 3, 1)]

    assert statuses == [204, 204, 204, 429]


def test_one_ipv6_household_has_one_limit(db, client, settings):
    settings.RECOMMENDER_RATES = {"script": 1}

    assert [script_status(client, f"2a00:1:2:3::{host}") for host in (1, 2)] == [204, 429]


@pytest.mark.parametrize("proxies", [None, 1])
def test_shoppers_whose_address_is_not_forwarded_share_only_the_proxys_rate(new_guest, settings, proxies):
    settings.RECOMMENDER_PROXIES = proxies
    settings.RECOMMENDER_RATES = {"address": 1, "proxy": 7}

    assert [new_guest().view().status_code for _ in range(4)] == [200, 200, 200, 429]


def test_all_that_one_public_address_forwards_has_a_ceiling(db, client, settings):
    settings.RECOMMENDER_RATES = {"script": 1, "proxy": 2}

    statuses = [script_status(client, "104.16.0.1", {"X-Forwarded-For": f"81.2.69.{n}"}) for n in range(3)]

    assert statuses == [204, 204, 429]
    assert script_status(client, "81.2.69.1") == 204


def test_a_shared_cache_does_the_counting(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(caching, "TIMEOUT_SECONDS", 10)
    backend = "django.core.cache.backends.filebased.FileBasedCache"
    settings.CACHES = {"default": {"BACKEND": backend, "LOCATION": tmp_path}}
    settings.RECOMMENDER_RATES = {"person": 2}

    assert [throttling.seconds_to_wait(person="c1") for _ in range(3)] == [0, 0, 45]
    assert list(tmp_path.iterdir())


@pytest.mark.parametrize("hangs", [False, True])
def test_without_redis_there_is_no_limit_and_no_event_is_lost(guest, settings, caplog, hangs):
    with socket.socket() as redis:
        redis.bind(("127.0.0.1", 0))
        if hangs:
            redis.listen()
        backend, port = "django.core.cache.backends.redis.RedisCache", redis.getsockname()[1]
        settings.CACHES = {"default": {"BACKEND": backend, "LOCATION": f"redis://127.0.0.1:{port}"}}
        settings.RECOMMENDER_RATES = {"person": 1}

        assert [guest.view().status_code for _ in range(3)] == [200] * 3
    assert len(events()) == 3
    assert caplog.text.count("Doing without the cache") == 1
