from functools import cache
from typing import Any

from django.http import HttpRequest

from shop_demo.cart import Cart
from shop_demo.departments import Category
from shop_demo.models import Product
from shop_demo.recommendations import OPT_OUT_COOKIE


def shop(request: HttpRequest) -> dict[str, Any]:
    """For the header and the footer. A template calls what it needs, so a widget pays for none of it."""
    return {
        "departments": lambda: Category().children()[:6],
        "cart_size": lambda: len(Cart(request)),
        "is_synthetic": cache(lambda: Product.objects.are_synthetic()),
        "has_opted_out": OPT_OUT_COOKIE in request.COOKIES,
    }
