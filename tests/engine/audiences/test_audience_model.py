import numpy as np
import pytest

from recommender.engine.audiences.histories import DAY
from recommender.engine.audiences.training import fit_audiences
from recommender.engine.data import Dataset, Events, Product
from recommender.engine.terms import Kind

PRODUCTS = [Product(f"p{n}", f"Thing {n}", categories=[f"Range {n % 2}"]) for n in range(6)]


@pytest.mark.parametrize("seed", range(12))
def test_any_history_ranks_each_named_customer_at_most_once(seed):
    random = np.random.default_rng(seed)
    size = [1, 3, 40, 600][seed % 4]
    kind = random.choice([list(Kind), [Kind.VIEW], [Kind.PURCHASE]][seed % 3], size)
    events = Events.of(
        product=random.integers(len(PRODUCTS), size=size),
        customer=random.integers(1 + size // 5, size=size),
        time=np.sort(random.uniform(0, random.choice([0, 300]) * DAY, size)),
        kind=kind,
        rating=np.where(kind == Kind.RATING, random.integers(1, 6, size), np.nan),
    )
    data = Dataset(PRODUCTS, events, events.time[-1])
    is_named = np.arange(data.customer_count) % 3 != 1

    model = fit_audiences(data, is_named)

    interested = {customer for customer in events.customer[events.shows_interest] if is_named[customer]}
    for product in (PRODUCTS[0], Product("new", "Unheard of")):
        offer = model.product_offer(product)
        ranked = list(model.rank(offer, 5))
        customers = [customer for part in ranked for customer in part.customer]
        owners = events.customer[events.is_outcome & np.isin(events.product, offer.products)]
        assert sorted(customers) == sorted(interested - set(owners if model.excludes_owners(offer) else ()))
        assert all((part.score > 0).all() and (np.diff(part.score) <= 0).all() for part in ranked)


def test_a_ranking_goes_on_past_its_shortlist():
    size = 25_000
    events = Events.of(product=np.ones(size), customer=np.arange(size), time=np.linspace(0, DAY, size))
    model = fit_audiences(Dataset(PRODUCTS, events, DAY), np.ones(size, bool))

    ranked = list(model.rank(model.product_offer(PRODUCTS[0]), 5))

    assert len(ranked) > 1
    assert sorted(np.concatenate([part.customer for part in ranked])) == list(range(size))
    assert (np.diff(np.concatenate([part.score for part in ranked])) <= 0).all()
