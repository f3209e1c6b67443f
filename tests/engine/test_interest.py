import numpy as np
import pytest

from recommender.engine.data import Events
from recommender.engine.interactions import Interactions
from recommender.engine.terms import Kind


@pytest.mark.parametrize("seed", range(5))
def test_an_event_shows_interest_exactly_if_its_customer_likes_the_product(seed):
    draw = np.random.default_rng(seed)
    actions = Events.of(
        product=draw.integers(6, size=60), customer=draw.integers(5, size=60), kind=draw.integers(4, size=60)
    )
    customer, product = np.divmod(draw.permutation(30)[:12], 6)
    ratings = Events.of(product=product, customer=customer, kind=Kind.RATING, rating=draw.integers(1, 6, 12))
    events = Events.joined([actions, ratings])

    interactions, row = Interactions.with_rows(events)

    assert events.shows_interest.tolist() == interactions.is_liked[row].tolist()
