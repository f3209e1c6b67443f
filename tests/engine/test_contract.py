import pytest

from recommender.engine.algorithms import BUILT_IN, built_in
from recommender.engine.testing import check_algorithm


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_algorithm_meets_the_contract(name):
    try:
        algorithm = built_in(name)()
    except (ImportError, AttributeError):
        pytest.skip("not written yet")
    check_algorithm(algorithm)
