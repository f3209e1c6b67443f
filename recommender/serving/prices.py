"""The price on a card, which is the shopper's own. Filters and rules go by `Item.price` instead."""

from decimal import Decimal

from django.conf import settings
from django.utils.translation import get_language

from recommender.catalog import Catalog, Price, get_catalog
from recommender.core import currencies
from recommender.serving.cards import Card
from recommender.serving.shopper import Shopper


def price_for(card: Card, shopper: Shopper) -> Price | None:
    catalog = card.stock.catalog
    if type(catalog).price is not Catalog.price:
        return catalog.price(card.product, shopper.http_request, shopper.account)
    # The default's answer, without finding the account or describing the product again.
    amount = card.item.price
    return None if amount is None else Price(amount, catalog.currency)


def format_amount(amount: Decimal | None, currency: str) -> str:
    """Returns an amount in the active language, or "" for None."""
    if amount is None:
        return ""
    catalog = get_catalog()
    if currency in (catalog.currency, currencies.currency_code(catalog.currency)):
        return catalog.format_price(amount)
    return currencies.format_price(amount, currency, get_language() or settings.LANGUAGE_CODE)
