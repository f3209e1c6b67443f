import pytest

from recommender.engine.algorithms import BUILT_IN, built_in
from recommender.engine.testing import check_algorithm


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_algorithm_meets_the_contract(name):
    check_algorithm(built_in(name)())
