"""Where candidates come from: the person's own history, a model, and the fallbacks."""

from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import Event, Placement, Rule
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import skus

COMPLEMENTS = ["bought-together", "cart"]
OWN = ["buy-again", "recently-viewed"]


@pytest.mark.parametrize("placement", COMPLEMENTS)
def test_nothing_is_said_to_go_with_a_product_before_a_model_can_tell(history, products, placement):
    assert recommend(placement, product=products["tea-1"]) == []
    assert len(recommend(placement, product=products["tea-1"], category="Bike")) == 10

    rule = Rule.objects.create(action="only", category="Bike")
    assert recommend(placement, product=products["tea-1"]) == []
    rule.placement = Placement.objects.get(slug=placement)
    rule.save()
    assert len(recommend(placement, product=products["tea-1"])) == 10


@pytest.mark.parametrize(
    ("people", "days", "reason"),
    [("abc", 1, "Popular right now"), ("aab", 1, "From our range"), ("abc", 20, "From our range")],
)
def test_before_training_popular_means_several_people_lately(products, people, days, reason):
    time = timezone.now() - timedelta(days=days)
    for person in people:
        Event.objects.create(person=person, product=products["tea-1"].pk, kind=Kind.PURCHASE, time=time)

    first = recommend("trending")[0]

    assert (first.product.sku, first.reason) == ("tea-1", reason)


def test_asking_for_more_than_exist_gives_a_shorter_list(any_stage, products):
    assert sorted(skus(recommend("for-you", count=100))) == sorted(products)


def test_lists_of_ones_own_history_vanish_when_it_is_empty(any_stage):
    assert [recommend(placement, customer="new") for placement in OWN] == [[], []]


def test_before_training_the_popular_products_are_counted_once_for_all_workers(history):
    first = skus(recommend("trending"))
    Event.objects.all().delete()

    assert skus(recommend("trending")) == first
    cache.clear()
    assert skus(recommend("trending")) != first


def test_recently_viewed_is_latest_first(products):
    for sku in ("tea-1", "tea-2", "tea-1", "bike-3"):
        track(None, "view", products[sku], customer="ann")

    found = recommend("recently-viewed", customer="ann")

    assert skus(found) == ["bike-3", "tea-1", "tea-2"]
    assert found[0].reason == "You viewed this"


def test_buy_again_offers_what_is_due(trained, products):
    for sku, days in [("tea-1", 90), ("tea-1", 45), ("tea-2", 0)]:
        time = timezone.now() - timedelta(days=days)
        Event.objects.create(person="ann", product=products[sku].pk, kind=Kind.PURCHASE, time=time)

    assert [(one.product.sku, one.reason) for one in recommend("buy-again", customer="ann")] == [
        ("tea-1", "You bought this before")
    ]
