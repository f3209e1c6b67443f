from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Event, Placement
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import range_of, skus
from tests.shop.models import Product


def test_a_fallback_offers_no_purchase_again_in_a_shop_whose_customers_never_repeat(products, train):
    Placement.objects.filter(algorithm="auto").update(algorithm="item-cf")
    for customer in range(6):
        for sku in ("tea-0", f"tea-{1 + customer % 2}"):
            track(None, "purchase", products[sku], order=customer, customer=f"c{customer}")
    train()

    assert set(skus(recommend("for-you", customer="c0", count=100))) == set(products) - {"tea-0", "tea-1"}


@pytest.mark.parametrize("placement", ["trending", "for-you"])
def test_a_category_in_any_letter_case_gives_the_same_ranked_list(trained, placement):
    def cards(category):
        found = recommend(placement, customer="c1", category=category, count=4)
        return [(one.product.sku, one.reason) for one in found]

    assert "From our range" not in dict(cards("Garden")).values()
    assert cards("gARDEN") == cards("Garden")


@pytest.mark.parametrize("kind", ["view", "purchase"])
def test_one_star_for_a_product_promotes_neither_it_nor_its_like(trained, products, kind):
    track(None, "view", products["bike-1"], customer="ann")
    track(None, kind, products["tea-0"], customer="ann", **({"order": 1} if kind == "purchase" else {}))
    assert "tea" in range_of(recommend("for-you", customer="ann", count=5))

    track(None, "rating", products["tea-0"], customer="ann", rating=1)

    found = recommend("for-you", customer="ann", count=5)
    assert "tea" not in range_of(found)
    assert not any("Tea kit" in one.reason for one in found)
    assert "tea-0" not in skus(recommend("trending", customer="ann", count=100))


@pytest.mark.parametrize("refunded", [0, 1])
def test_discover_leaves_out_what_is_known_however_long_ago(trained, products, refunded):
    old = timezone.now() - timedelta(days=400)
    Event.objects.create(person="ann", product=products["tea-0"].pk, kind=Kind.VIEW, time=old)
    Event.objects.bulk_create(
        Event(person="ann", product=products["tea-1"].pk, kind=Kind.VIEW) for _ in range(LONGEST_HISTORY)
    )
    Event.objects.create(person="ann", product=products["tea-1"].pk, kind=Kind.PURCHASE, refunded=refunded)

    assert set(skus(recommend("discover", customer="ann", count=100))) == set(products) - {"tea-0", "tea-1"}


def test_trending_within_a_category(any_stage):
    found = recommend("trending", category="Garden", count=20)

    assert (len(found), range_of(found)) == (10, {"garden"})


def test_a_seller_does_not_see_their_own_listing(trained, rf, django_user_model):
    request = rf.get("/")
    request.user = django_user_model.objects.create(username="seller")
    Product.objects.filter(sku__startswith="tea").update(seller=request.user)

    assert range_of(recommend("for-you", request=request, count=100)) == {"garden", "bike", "paint"}
