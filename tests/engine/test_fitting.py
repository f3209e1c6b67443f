from dataclasses import replace

import numpy as np
import pytest

from recommender.engine.algorithms import built_in
from recommender.engine.algorithms.base import MissingDataError
from recommender.engine.algorithms.item_cf import ItemCF
from recommender.engine.algorithms.trending import Trending
from recommender.engine.fitting import fit_and_validate, rejection_reason
from recommender.engine.model import Model
from recommender.engine.terms import DAY, Kind
from recommender.engine.testing import NOW, sample_shop, shop_of
from tests.engine.asking import with_changed_tastes


@pytest.fixture(scope="module")
def shop():
    return sample_shop(customers=800, kinds=[Kind.PURCHASE])


def renumbered(shop):
    events = replace(shop.events, product=len(shop.products) - 1 - shop.events.product)
    return replace(shop, products=shop.products[::-1], events=events)


def test_validation_shortens_the_window_where_the_past_misleads(shop):
    algorithm, changed = built_in("naive-bayes")(), with_changed_tastes(shop, 0.55)
    _, picked = fit_and_validate(algorithm, changed)
    _, fixed = fit_and_validate(replace(algorithm, window_days=365), changed)
    assert 0 < picked["window_days"] < 40
    assert fixed["window_days"] == 365
    assert picked["validation"]["complements"]["ndcg"] > fixed["validation"]["complements"]["ndcg"]
    assert fit_and_validate(ItemCF(), shop)[1]["window_days"] == 0


def test_progress_only_goes_forward(shop):
    shares = []
    fit_and_validate(built_in("ordered-clustering")(), shop, lambda share, step: shares.append(share))
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1


def test_a_shop_too_small_to_validate_still_gets_a_model():
    model, notes = fit_and_validate(ItemCF(), shop_of([[0, 1]]))
    assert notes == {"validation": {}, "window_days": 0}
    assert model.scorer.neighbours.weight.any()


def test_missing_data_is_named():
    with pytest.raises(MissingDataError, match="two or more products"):
        fit_and_validate(ItemCF(), shop_of([[0], [1]]))


@pytest.mark.parametrize("name", ["trending", "item-cf", "clickstream", "nearest-neighbours"])
@pytest.mark.parametrize("days", [0, 1, 20])
def test_a_healthy_retraining_is_published(shop, name, days):
    algorithm = built_in(name)()
    live = Model.fit(algorithm, renumbered(shop.until(NOW - days * DAY)))
    assert rejection_reason(Model.fit(algorithm, shop), live, shop) is None


@pytest.mark.parametrize("name", ["item-cf", "clickstream"])
def test_a_change_of_window_is_published_either_way(shop, name):
    short, long = (Model.fit(built_in(name)(window_days=days), shop) for days in (10, 0))
    assert rejection_reason(long, short, shop) is None
    assert rejection_reason(short, long, shop) is None


def test_a_model_that_merely_recalls_less_of_the_history_is_published(shop):
    recalls, generalises = (Model.fit(built_in("clickstream")(neighbours=k), shop) for k in (1, 200))
    assert rejection_reason(generalises, recalls, shop) is None


@pytest.mark.parametrize("name", ["item-cf", "ordered-clustering"])
def test_a_model_of_scrambled_data_is_kept_back(shop, name):
    scrambled = replace(shop.events, product=np.random.default_rng(0).permutation(shop.events.product))
    algorithm = built_in(name)()
    candidate, live = (
        Model.fit(algorithm, replace(shop, events=scrambled)),
        Model.fit(algorithm, renumbered(shop)),
    )
    assert "much worse than the live model's" in rejection_reason(candidate, live, shop)


def test_a_model_of_what_is_left_after_a_loss_is_kept_back(shop):
    left = replace(shop, events=shop.events[-100:])
    reason = rejection_reason(Model.fit(Trending(), left), Model.fit(Trending(), shop), left)
    assert reason.startswith("It learnt from 100 events")
