import random

import pytest

from recommender.models import Event, Placement, Preferences
from recommender.models.placements import BUILT_IN_PLACEMENTS
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import impressions, skus
from tests.shop.models import Product

FILLED = ["for-you", "discover", "similar", "bought-together", "cart", "trending"]
COMPLEMENTS = ["bought-together", "cart"]
OWN = ["buy-again", "recently-viewed"]


def test_the_built_in_placements_exist_after_migrate(db):
    assert set(Placement.objects.values_list("slug", flat=True)) == {*FILLED, *OWN, "listing", "new-arrivals"}


def test_lists_are_full_distinct_available_and_without_their_context(any_stage, products):
    draw = random.Random(0)
    for _ in range(4):
        hidden = draw.sample(sorted(products), 25)
        Product.objects.update(in_stock=True)
        Product.objects.filter(sku__in=hidden).update(in_stock=False)
        for placement in FILLED:
            context = draw.sample(sorted(products), draw.randint(0, 3))
            found = recommend(placement, customer="new", products=[products[sku] for sku in context])

            assert len(set(skus(found))) == len(found)
            assert len(found) == 10 or (context and placement in COMPLEMENTS)
            assert not set(skus(found)) & {*hidden, *context}
            assert all(recommendation.reason for recommendation in found)
            assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)


def test_a_shirt_in_six_sizes_is_one_card(products, train):
    for size in range(6):
        variant = Product.objects.create(sku=f"size-{size}", slug=f"size-{size}", parent=products["tea-9"])
        track(None, "purchase", variant, order=size, customer=f"c{size}")
    before = skus(recommend("trending", count=100))
    train()

    for found in (before, skus(recommend("trending", count=100))):
        assert found[0] == "tea-9"
        assert sorted(found) == sorted(products)


def test_recommend_records_nothing(trained):
    before = Event.objects.count()

    assert recommend("for-you", customer="c1")
    assert (Event.objects.count(), len(impressions())) == (before, 0)


def test_the_owner_can_switch_lists_off(products):
    placement = Placement.objects.get(slug="trending")
    placement.enabled = False
    placement.save()
    assert not recommend("trending")
    assert recommend("for-you")

    Preferences(pk=1, widgets_on=False).save()
    assert not any(recommend(slug) for slug in BUILT_IN_PLACEMENTS)


@pytest.mark.parametrize(
    ("call", "message"),
    [({"placement": "nowhere"}, "Choose from: for-you"), ({"placement": "cart", "count": 10**6}, "0 to 100")],
)
def test_a_mistake_in_the_call_is_logged(products, forgiving, caplog, call, message):
    assert recommend(**call) == []
    assert message in caplog.text
