import pytest

from recommender.models import Placement


@pytest.fixture(autouse=True)
def _quick_algorithms(settings, db):
    settings.RECOMMENDER_ALGORITHMS = {
        name.lower(): f"tests.training.algorithms.{name}" for name in ("Failing", "Fickle")
    }
    Placement.objects.filter(algorithm="auto").update(algorithm="item-cf")


@pytest.fixture
def other_machine(settings, tmp_path):
    """From now on, this process has none of the files that training left on its disk."""

    def move():
        settings.RECOMMENDER_CACHE_DIR = str(tmp_path / str(len(list(tmp_path.iterdir()))))

    return move


@pytest.fixture
def trained(history, train):
    """Not the training that the other tests share, since the algorithms here differ."""
    train()
