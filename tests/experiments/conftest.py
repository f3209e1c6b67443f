import pytest

from recommender.experiments import lifecycle


@pytest.fixture
def launch(db):
    def launch(*arms, placements=("for-you",), **fields):
        experiment = lifecycle.create("Spring", placements, arms, salt="fixed", **fields)
        lifecycle.start(experiment)
        return experiment

    return launch


@pytest.fixture
def quickly_trained(history, train):
    """Every placement on a cheap algorithm."""
    from recommender.models import Placement

    for placement in Placement.objects.filter(algorithm="auto"):
        placement.algorithm = "item-cf"
        placement.save()
    train()
