import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.algorithms.auto import Auto
from recommender.engine.algorithms.base import MissingDataError
from recommender.engine.data import Dataset, Events, History, Product
from recommender.engine.model import Model
from recommender.engine.query import Query
from recommender.engine.terms import DAY, HOUR, Kind, Purpose, Reason
from recommender.engine.testing import NOW, sample_shop, shop_of, taste_of

LEARNT = "A ranker learnt from this shop's history"


@pytest.fixture(scope="module")
def shop():
    return sample_shop()


@pytest.fixture(scope="module")
def model(shop):
    return Model.fit(Auto(), shop)


def ask(model, purpose=Purpose.DISCOVER, viewed=(), context=(), now=NOW, **more):
    history = History.of(product=viewed, kind=Kind.VIEW, time=NOW - HOUR)
    return model.rank([Query(purpose, now, history, np.array(context, np.int32), **more)])[0]


def test_it_learns_a_ranker_and_reports_on_it(model):
    notes = model.scorer.notes()
    assert LEARNT in notes["served"].values()
    assert set(notes["validation"]) == {"for-you", "discover", "complements"}
    assert all(0.1 < marks["ndcg"] <= 1 for marks in notes["validation"].values())
    assert sum(notes["importance"].values()) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("product", range(6))
def test_one_view_is_enough_for_a_list_to_a_guests_taste(model, product):
    assert np.mean(taste_of(ask(model, viewed=[product]).product) == product) >= 0.8


def test_a_history_that_ended_years_ago_ranks_as_it_did_months_ago(model):
    soon, late = (ask(model, Purpose.FOR_YOU, [0, 6, 7], now=NOW + days * DAY) for days in (90, 2000))
    assert soon.product.tolist() == late.product.tolist()


def test_a_category_gets_a_full_list_whatever_the_history(model):
    garden = taste_of(np.arange(120)) == 1
    assert taste_of(ask(model, viewed=[0], candidates=garden).product).tolist() == [1] * 10


def test_it_gives_as_many_as_are_asked_for_and_exist(model):
    assert len(ask(model, viewed=[0], count=500)) == 119


def test_similar_gives_substitutes_and_complements_come_from_orders():
    titles = ["Steel kettle", "Copper kettle", "Green tea", "Garden rake", "Garden hose"]
    products = [Product(title, title) for title in titles]
    model = Model.fit(Auto(), shop_of([[0, 2]] * 5 + [[1, 2], [3, 4]] * 3, products))
    similar, together = (
        ask(model, purpose, context=[0]) for purpose in (Purpose.SIMILAR, Purpose.COMPLEMENTS)
    )
    assert (similar.product[0], similar.reason[0], similar.because[0]) == (1, Reason.ALIKE, 0)
    assert (together.product[0], together.reason[0], together.because[0]) == (2, Reason.TOGETHER, 0)


def test_reasons_are_true(shop, model):
    events = shop.events
    for customer in range(30):
        history = events[events.customer == customer]
        liked = set(history.product[history.shows_interest])
        (scores,) = model.rank([Query(Purpose.FOR_YOU, NOW, history, count=60)])
        for product, reason, because in zip(scores.product, scores.reason, scores.because, strict=True):
            assert (reason == Reason.OWN) == (product in liked)
            assert because in liked or reason in (Reason.OWN, Reason.TRENDING)
            if reason == Reason.TOGETHER:
                first, second = (set(events.order[events.product == one]) for one in (product, because))
                assert first & second - {-1}


def test_a_shop_without_orders_never_claims_that_products_were_bought_together():
    model = Model.fit(Auto(), sample_shop(customers=30, kinds=[Kind.VIEW]))
    reasons = ask(model, Purpose.COMPLEMENTS, context=[0]).reason
    assert Reason.FOLLOWS in reasons
    assert Reason.TOGETHER not in reasons


def test_with_no_events_it_offers_the_newest_products_and_like_ones():
    products = [
        Product("a", "Red teapot", added=1),
        Product("b", "Rake", added=3),
        Product("c", "Blue teapot"),
    ]
    model = Model.fit(Auto(), Dataset(products, Events.of(), NOW))
    assert ask(model).product.tolist() == [1, 0, 2]
    assert ask(model, viewed=[0]).product.tolist() == [2]
    assert LEARNT not in model.scorer.notes()["served"].values()


def test_it_needs_products():
    with pytest.raises(MissingDataError, match="needs products"):
        Model.fit(Auto(), Dataset([], Events.of(), NOW))


@pytest.mark.parametrize("seed", range(12))
def test_any_odd_little_shop_trains_and_answers(seed):
    random = np.random.default_rng(seed)
    size, count = int(random.choice([1, 2, 9, 60])), int(random.choice([1, 5, 700]))
    kind = random.choice(random.choice(list(Kind), 2), count)
    events = Events.of(
        product=random.integers(size, size=count),
        customer=random.integers(random.choice([1, 30, 700]), size=count),
        time=NOW - np.sort(random.integers(random.choice([1, 3, 9000]), size=count))[::-1] * DAY,
        kind=kind,
        rating=np.where(kind == Kind.RATING, random.integers(1, 6, count), np.nan),
    )
    model = Model.fit(Auto(), Dataset([Product(str(n)) for n in range(size)], events, NOW))
    for purpose in Auto.purposes:
        scores = ask(model, purpose, viewed=[0], context=[size - 1] * purpose.needs_products)
        assert np.isfinite(scores.score).all()
        assert len(set(scores.product)) == len(scores)


def kitchen_shop(orders, buys_the_range):
    """Each order holds a mug, and either the bowl of its range or that of another, always the same."""
    ranges = ["Amber", "Birch", "Coral", "Dune", "Ember", "Fern", "Grove", "Heath", "Ivy", "Juniper"]
    products = [Product(f"{name} {kind}", f"{name} {kind}") for kind in ("mug", "bowl") for name in ranges]
    step = 0 if buys_the_range else 3
    # The last range has never sold.
    return shop_of([[n % 9, 10 + (n + step) % 9] for n in range(orders)], products)


def test_a_young_shop_offers_what_fits_although_it_has_not_sold_yet():
    model = Model.fit(Auto(), kitchen_shop(12, buys_the_range=True))
    assert ask(model, Purpose.COMPLEMENTS, context=[9]).product[0] == 19
    assert ask(model, viewed=[9]).product[0] == 19


def test_orders_that_contradict_the_words_outweigh_them_step_by_step():
    def lead_of_the_ordered_bowl(orders):
        model = Model.fit(Auto(), kitchen_shop(orders, buys_the_range=False))
        scores = ask(model, Purpose.COMPLEMENTS, context=[0], count=20)
        log_score = dict(zip(scores.product.tolist(), np.log(scores.score), strict=True))
        return log_score[13] - log_score[10]

    leads = [lead_of_the_ordered_bowl(orders) for orders in (9, 27, 81)]
    assert leads == sorted(leads)
    assert leads[-1] > 1


def test_with_no_history_a_cart_gets_what_fits_its_model():
    kinds = ["Silicone strap", "Charging dock", "Glass film", "Travel pouch"]
    titles = [f"{kind} for Pacer {model}" for model in range(4, 10) for kind in kinds]
    model = Model.fit(Auto(), Dataset([Product(title, title) for title in titles], Events.of(), NOW))
    assert set(ask(model, Purpose.COMPLEMENTS, context=[0], count=3).product) == {1, 2, 3}


@pytest.mark.parametrize(
    "flood",
    [
        {"product": [119] * 1000, "kind": Kind.VIEW, "time": NOW - np.arange(1000)[::-1]},
        {"product": [119] * 1000, "kind": Kind.RATING, "rating": 5, "time": NOW},
        {"product": range(120), "quantity": 10_000, "order": 99_999, "time": NOW},
    ],
    ids=["views", "ratings", "wholesale"],
)
def test_one_customer_barely_moves_other_peoples_lists(shop, flood):
    """The flood is set against its last event alone."""
    flood = Events.of(customer=shop.customer_count, **flood)
    shops = [replace(shop, events=Events.joined([shop.events, more])) for more in (flood[-1:], flood)]
    models = [Model.fit(Auto(), one) for one in shops]
    before, after = ([ask(one, viewed=[n]).product for n in range(30)] for one in models)
    assert np.mean([np.isin(old, new).mean() for old, new in zip(before, after, strict=True)]) > 0.7
    assert sum(119 in new for new in after) <= sum(119 in old for old in before) + 1


def test_a_refresh_brings_in_a_new_best_seller_and_keeps_the_links(shop, model):
    products = [*shop.products, Product("hit", "Solar charger")]
    news = Events.of(product=[120] * 300, customer=range(300), time=NOW + HOUR)
    fresh = model.refreshed(Dataset(products, news, NOW + HOUR))
    assert ask(fresh).product[0] == 120
    assert 120 in ask(fresh, viewed=[0], count=121).product
    assert fresh.scorer.store.graph is model.scorer.store.graph


def test_a_refresh_does_not_count_a_returning_buyer_again(shop, model):
    order = Events.of(product=[119], customer=0, time=NOW + HOUR, order=0)

    again = model.refreshed(Dataset(shop.products, order, NOW + HOUR, earlier=order))

    assert np.array_equal(again.scorer.store.stats.features, model.scorer.store.stats.features)


def test_serving_imports_numpy_alone():
    code = (
        "import sys, recommender.engine.model, recommender.engine.algorithms.auto;"
        "sys.exit(bool({'scipy', 'sklearn', 'xgboost', 'nltk'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
