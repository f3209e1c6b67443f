import pytest
from celery import Celery, current_app

from recommender import tasks
from recommender.models import ModelVersion, Run


@pytest.fixture
def celery():
    """The shop's app. Its broker's transport does not exist, so any attempt to reach it raises."""
    before = current_app._get_current_object()
    with Celery("shop", broker="no-such-transport://", fixups=[]) as app:
        yield app
    before.set_current()


@pytest.mark.parametrize("always_eager", [True, False])
def test_an_eager_tick_trains_without_the_broker(history, celery, always_eager):
    celery.conf.task_always_eager = always_eager
    if always_eager:
        tasks.tick()
    else:
        tasks.tick.apply(throw=True)

    assert Run.objects.get().status == "succeeded"
    assert "item-cf" in ModelVersion.objects.live()
