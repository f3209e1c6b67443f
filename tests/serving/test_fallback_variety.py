"""The last resort of a list, in a shop where nothing has happened yet."""

from django.utils.text import slugify

from recommender.serving import recommend
from tests.shop.models import Product

NAMES = ["Oxford Shirt", "Wool Scarf", "Canvas Tote", "Rain Jacket"]


def test_each_product_comes_before_a_second_colour_of_any(db):
    for name in NAMES:
        for colour in ("Navy", "Black", "Olive", "Sand"):
            title = f"{name} - {colour}"
            Product.objects.create(sku=title, slug=slugify(title), title=title)

    names = [product.title.partition(" - ")[0] for product, _, _ in recommend("trending", count=8)]

    assert names == NAMES[::-1] * 2


def test_an_empty_catalogue_gives_an_empty_list(db):
    assert recommend("trending") == []
