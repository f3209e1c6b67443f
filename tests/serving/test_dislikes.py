"""A dislike, a return or a removed wish never promotes, and is never a reason."""

import pytest

from recommender.engine.terms import Kind
from recommender.serving import recommend
from recommender.tracking import track
from recommender.training.dataset import take_snapshot
from tests.helpers import events, skus


def rate_low(product):
    track(None, "purchase", product, customer="ann", order="1")
    track(None, "rating", product, customer="ann", rating=1)


def send_back(product):
    track(None, "cart", product, customer="ann")
    track(None, "purchase", product, customer="ann", order="1")
    track(None, "refund", product, order="1")


def remove_wish(product):
    track(None, "wishlist", product, customer="ann")
    track(None, "unwishlist", product, customer="ann")


def remove_untracked_wish(product):
    track(None, "unwishlist", product, customer="ann")


def reasons():
    return " ".join(one.reason for one in recommend("for-you", customer="ann"))


@pytest.mark.parametrize("regret", [rate_low, send_back, remove_wish, remove_untracked_wish])
@pytest.mark.parametrize("placement", ["for-you", "discover"])
def test_a_regretted_product_adds_nothing_to_a_list(trained, products, regret, placement):
    for customer in ("ann", "bob"):
        track(None, "view", products["tea-1"], customer=customer)
    track(None, "view", products["bike-0"], customer="ann")
    regret(products["bike-0"])

    hers, his = (recommend(placement, customer=customer, count=6) for customer in ("ann", "bob"))

    assert [(one.product, one.reason) for one in hers] == [(one.product, one.reason) for one in his]
    assert "bike-0" not in skus(recommend("trending", customer="ann", count=40))
    assert "bike-0" in skus(recommend("recently-viewed", customer="ann"))


@pytest.mark.parametrize("regret", [send_back, remove_wish])
def test_training_takes_no_interest_from_the_visits_before_it(products, train, regret):
    for sku in ("tea-1", "bike-0"):
        track(None, "view", products[sku], customer="ann")
    regret(products["bike-0"])
    train()

    data = take_snapshot().data

    assert [data.products[position].title for position in data.events.product] == ["Tea box"]


def test_an_exchange_is_no_dislike(trained, products):
    track(None, "purchase", products["bike-0"], customer="ann", order="2")
    send_back(products["bike-0"])

    assert "Bike kit" in reasons()


def test_a_wish_that_is_made_again_counts_again(trained, products):
    remove_wish(products["bike-0"])
    track(None, "wishlist", products["bike-0"], customer="ann")

    assert "Bike kit" in reasons()


def test_a_removal_touches_only_that_wish_and_can_be_reported_twice(products):
    track(None, "wishlist", products["bike-0"], customer="bob")
    track(None, "wishlist", products["bike-1"], customer="ann")
    remove_wish(products["bike-0"])
    track(None, "unwishlist", products["bike-0"], customer="ann")

    assert [(event.kind, event.net_quantity) for event in events()] == [(Kind.WISHLIST, n) for n in (1, 1, 0)]
