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

    assert [new_guest().view().status_code for _ in range(3)] == [200, 200, 429]
    assert server.view(customer="c1").status_code == 200
    assert not any("127.0.0.1" in key or "7f000001" in key for key in cache._cache)


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "client"),
    [
        (None, "81.2.69.1", "81.2.69.2", "81.2.69.1"),
        (None, "10.0.0.1", "81.2.69.9, 81.2.69.2, 10.0.0.2", "81.2.69.2"),
        (None, "", "nonsense, ::ffff:81.2.69.2", "81.2.69.2"),
        (None, "2a00:1:2:3::1", "", "2a00:1:2:3::2"),
        (2, "10.0.0.1", "81.2.69.9, 81.2.69.2, 81.2.69.3", "81.2.69.2"),
    ],
)
def test_the_address_is_the_last_that_a_client_cannot_choose(rf, settings, proxies, peer, forwarded, client):
    settings.RECOMMENDER_PROXIES = proxies
    request = rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)

    assert throttling.network_of(request) == throttling.network_of(rf.get("/", REMOTE_ADDR=client))
    assert throttling.network_of(request) != throttling.network_of(rf.get("/", REMOTE_ADDR="81.2.69.9"))


@pytest.mark.parametrize(("address", "waits"), [("81.2.69.1", [0, 45]), ("10.0.0.1", [0, 0])])
def test_the_script_is_limited_unless_all_shoppers_may_share_the_address(rf, settings, address, waits):
    settings.RECOMMENDER_RATES = {"script": 1}

    assert [throttling.script_seconds_to_wait(rf.post("/", REMOTE_ADDR=address)) for _ in waits] == waits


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
