"""Which model orders a list, and what it makes of a history or a product."""

from recommender.models import Placement
from recommender.serving import recommend
from recommender.tracking import track
from tests.helpers import range_of, skus
from tests.shop.models import Product


def test_one_view_changes_the_next_list_with_no_training(trained, products):
    for name in ("bike", "paint"):
        track(None, "view", products[f"{name}-1"], customer=name)

        found = recommend("discover", customer=name, count=4)

        assert range_of(found) == {name}
        assert any(products[f"{name}-1"].title in one.reason for one in found)


def test_a_product_added_after_training_has_similar_products_at_once(trained):
    new = Product.objects.create(sku="new", slug="new", title="Bike bell", category="Shop > Bike")

    assert range_of(recommend("similar", products=[new], count=4)) == {"bike"}


def test_similar_products_are_not_all_colours_of_one_thing(products, train):
    """The hashes of "desk" and "lamp" end in the same byte."""
    lamps = [
        Product.objects.create(sku=colour, slug=colour, title=f"Desk Lamp, {colour}", category="Shop > Tea")
        for colour in ("plum", "rose", "sky", "sage", "teal", "ochre")
    ]
    train()

    titles = [one.product.title for one in recommend("similar", products=lamps[:1], count=5)]

    assert [title.startswith("Desk Lamp") for title in titles] == [True, True, False, False, False]


def test_the_old_model_serves_until_the_chosen_algorithm_is_trained(trained, train):
    before = skus(recommend("for-you", customer="c1"))
    placement = Placement.objects.get(slug="for-you")
    for placement.algorithm in ("item-cf", "content"):
        placement.save()
        assert skus(recommend("for-you", customer="c1")) == before

    train()

    assert skus(recommend("for-you", customer="c1")) != before
