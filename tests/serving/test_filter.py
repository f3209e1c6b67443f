import pytest

from recommender.models import Placement
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import range_of, skus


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
