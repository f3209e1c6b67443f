import pytest
from django.core.management import call_command
from django.test import override_settings

from recommender.checks.deploy import check_deployment
from recommender.models import ModelVersion, Watermark

REDIS = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": "redis://127.0.0.1"}


def found():
    return [message.id.removeprefix("recommender.") for message in check_deployment()]


@pytest.fixture
def sound(history, forgiving):
    call_command("recommender_tick")


def test_a_new_shop_is_told_what_is_missing():
    assert found() == ["W103", "W111", "W112"]


def test_each_mistaken_setting_is_found(sound, settings, tmp_path):
    assert found() == []
    (tmp_path / "file").touch()
    mistakes = [
        ("RECOMMENDER_CATALOG", "tests.shop.catalog.UUIDCatalog", ["W101", "W102"]),
        ("CACHES", {"default": REDIS}, ["W104"]),
        ("CACHES", {"default": REDIS | {"OPTIONS": {"socket_timeout": 1}}}, []),
        ("CACHES", {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}, ["W105"]),
        ("MEDIA_ROOT", settings.HOME, ["W106"]),
        ("RECOMMENDER_CACHE_DIR", str(tmp_path / "file" / "models"), ["W107"]),
        ("DATABASE_ROUTERS", ["recommender.routers.Router"], ["W108"]),
        ("RECOMMENDER_DATABASE", "elsewhere", ["W108"]),
    ]
    for name, value, expected in mistakes:
        with override_settings(**{name: value}):
            assert found() == expected, name


def test_a_silent_schedule_and_a_damaged_model_are_found(sound):
    Watermark.objects.update(time="2020-01-01T00:00Z")
    ModelVersion.objects.filter(algorithm="trending").update(fault="It is damaged.")

    assert found() == ["W111", "W113"]
