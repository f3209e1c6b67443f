from functools import cache
from typing import Any

from django.http import HttpRequest

from shop_demo.cart import cart_size
from shop_demo.consent import has_opted_out
from shop_demo.departments import Category
from shop_demo.models import Product


def shop(request: HttpRequest) -> dict[str, Any]:
    """Returns what the header and the footer show.

    The values are functions, which a template calls if it uses them. So a widget runs none of their queries.
    """
    return {
        "departments": lambda: Category().children()[:6],
        "cart_size": lambda: cart_size(request),
        "is_synthetic": cache(lambda: Product.objects.are_synthetic()),
        "has_opted_out": lambda: has_opted_out(request),
    }
