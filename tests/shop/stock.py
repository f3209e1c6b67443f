"""A synthetic shop: four ranges of ten products, and customers who each keep to one range."""

import random
from datetime import timedelta

from django.utils import timezone

from recommender.engine.terms import Kind
from recommender.models import Event
from tests.shop.models import Product

RANGES = ["tea", "garden", "bike", "paint"]
THINGS = ["kit", "box", "brush", "book", "bag", "lamp", "stand", "cloth", "tin", "set"]


def make_products():
    """By SKU, such as "tea-3". Prices run from 5 to 50 within a range."""
    Product.objects.bulk_create(
        Product(
            pk=1_000_000
            + 10 * RANGES.index(name)
            + number,  # the same in every test, and far from any sequence
            sku=f"{name}-{number}",
            slug=f"{name}-{number}",
            title=f"{name.title()} {thing}",
            brand=f"{name.title()} & Co",
            category=f"Shop > {name.title()}",
            price=5 + 5 * number,
        )
        for name in RANGES
        for number, thing in enumerate(THINGS)
    )
    return Product.objects.in_bulk(field_name="sku")


def make_history(products, customers=120):
    """Customer "c7" buys in range 7 % 4, the low numbers most often."""
    draw, now, events = random.Random(0), timezone.now(), []
    for customer in range(customers):
        for order in range(3):
            time = now - timedelta(days=draw.uniform(1, 90))
            for number in set(draw.choices(range(10), range(10, 0, -1), k=3)):
                product = products[f"{RANGES[customer % 4]}-{number}"]
                sale = {
                    "order": f"{customer}-{order}",
                    "price": product.price,
                    "currency": "GBP",
                    "time": time,
                }
                events.append(Event(person=f"c{customer}", product=product.pk, kind=Kind.PURCHASE, **sale))
    Event.objects.bulk_create(events)
