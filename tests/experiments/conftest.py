import pytest

from recommender.experiments import lifecycle


@pytest.fixture
def launch(db):
    def launch(*arms, placements=("for-you",), **fields):
        experiment = lifecycle.create("Spring", placements, arms, salt="fixed", **fields)
        lifecycle.start(experiment)
        return experiment

    return launch
