from decimal import Decimal

from django.template import Library
from django.utils.html import format_html
from django.utils.safestring import SafeString

from shop_demo.recommendations import ShopCatalog

register = Library()


@register.filter
def money(price: Decimal | None) -> str:
    return "" if price is None else ShopCatalog().format_price(price)


@register.filter
def stars(rating: float) -> SafeString:
    full = int(rating + 0.5)
    html = '<span class="stars" role="img" aria-label="{} out of 5 stars">{}<span>{}</span></span>'
    return format_html(html, f"{rating:.2g}", "★" * full, "★" * (5 - full))
