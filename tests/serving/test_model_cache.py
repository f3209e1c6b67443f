from threading import Event

import pytest

from recommender import store
from recommender.core import config_cache
from recommender.models import ModelVersion
from recommender.serving import model_cache, recommend
from tests.helpers import skus
from tests.training.test_store import buy
from tests.waiting import eventually


@pytest.fixture
def best(rf):
    return lambda: skus(recommend("trending", request=rf.get("/")))[0]


def test_the_old_model_serves_while_the_new_one_loads(history, products, train, best, monkeypatch):
    train("--algorithm", "trending")
    before, arrived = skus(recommend("trending"))[0], Event()
    buy(products["tea-9"])
    train("--algorithm", "trending")
    monkeypatch.setattr(store, "load", lambda version, load=store.load: arrived.wait() and load(version))

    assert best() == before
    arrived.set()
    eventually(lambda: best() == "tea-9", 30)


def test_a_fault_that_passes_is_taken_off_the_record(history, train, forgiving, monkeypatch):
    train("--algorithm", "trending")
    ModelVersion.objects.update(format=99)
    config_cache.touch()
    assert len(recommend("trending")) == 10
    assert "format 99" in ModelVersion.objects.get().fault

    ModelVersion.objects.update(format=store.FORMAT)
    monkeypatch.setattr(model_cache, "RETRY_SECONDS", 0)
    config_cache.touch()
    recommend("trending")

    assert ModelVersion.objects.get().fault == ""
