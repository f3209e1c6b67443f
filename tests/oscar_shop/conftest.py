from decimal import Decimal
from io import BytesIO

import pytest
from django.core.files.base import ContentFile
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.core.loading import get_class, get_model
from PIL import Image

KITCHEN = {"Teapot": "teal", "Mug": "tomato", "Kettle": "gold", "Caddy": "olive", "Spoon": "silver"}
KITCHEN |= {"Strainer": "plum", "Tray": "tan"}


@pytest.fixture
def shelf(transactional_db):
    """Products by title: seven for the kitchen, and a shirt in two sizes."""
    kind = get_model("catalogue", "ProductClass").objects.create(name="Goods", requires_shipping=False)
    brand = kind.attributes.create(name="Brand", code="brand", type="text")
    partner = get_model("partner", "Partner").objects.create(name="Store")
    kitchen, products = create_from_breadcrumbs("Home > Kitchen"), {}

    def add(title, price=None, **fields):
        product = products[title] = get_model("catalogue", "Product").objects.create(title=title, **fields)
        if price:
            product.stockrecords.create(partner=partner, partner_sku=title, price=price, num_in_stock=50)
        return product

    for title, colour in KITCHEN.items():
        product, picture = add(title, Decimal(12), product_class=kind), BytesIO()
        Image.new("RGB", (200, 200), colour).save(picture, "JPEG")
        product.images.create(original=ContentFile(picture.getvalue(), f"{title}.jpg"))
        product.categories.add(kitchen)
        brand.save_value(product, "Brewer")
    shirt = add("Shirt", structure="parent", product_class=kind)
    for size in "SM":
        add(f"Shirt {size}", Decimal(20), structure="child", parent=shirt)
    return products


@pytest.fixture
def place_order(shelf):
    def place(titles, user=None):
        basket = get_model("basket", "Basket").objects.create()
        basket.strategy = get_class("partner.strategy", "Selector")().strategy()
        for title in titles:
            basket.add_product(shelf[title])
        shipping = get_class("shipping.methods", "NoShippingRequired")()
        charge = shipping.calculate(basket)
        total = get_class("checkout.calculators", "OrderTotalCalculator")().calculate(basket, charge)
        return get_class("order.utils", "OrderCreator")().place_order(
            basket, total, shipping, charge, user=user
        )

    return place
