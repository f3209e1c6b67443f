"""The forms that put a widget's products in the shop's cart, one by one or as a bundle."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Q

from recommender.catalog import Catalog, Price, get_catalog
from recommender.core.products import key_of, parent_key, products_have_parents
from recommender.identity import click_tokens
from recommender.serving.prices import format_amount
from recommender.serving.shopper import Shopper

CardFields = dict[str, Any]

# controls.js reads the shop's separators and decimal places from this amount, as the shop formats it.
_SAMPLE_AMOUNT = Decimal(11111)


def add_cart_choices(cards: Sequence[CardFields], shopper: Shopper) -> None:
    """Gives each card its `choices`: a form for the product itself, or one for each variant on sale."""
    catalog = get_catalog()
    if not catalog.cart_url and type(catalog).cart_form is Catalog.cart_form:
        raise ImproperlyConfigured("A cart button or a bundle needs `cart_url` in the catalogue class.")
    variants = _variants_on_sale([card["product"] for card in cards], shopper)
    for card in cards:
        key = key_of(card["product"])
        choices = [_choice(card, one, shopper) for one in variants.get(key, [card["product"]])]
        card["choices"] = [choice for choice in choices if choice]
        # Nobody should buy a size without having picked it, even if it is the last one left.
        card["has_variants"] = key in variants


def bundle_fields(cards: Sequence[CardFields]) -> dict[str, str] | None:
    """Marks the cards that are `in_bundle`, and returns their total. None if fewer than two can be bought."""
    buyable = [card for card in cards if card["choices"] and card["amount"] is not None]
    members = [card for card in buyable if card["currency"] == buyable[0]["currency"]]
    if len(members) < 2:
        return None
    for card in members:
        card["in_bundle"] = True
    currency = members[0]["currency"]
    total = sum((_starting_amount(card) for card in members), Decimal(0))
    return {"total": format_amount(total, currency), "sample": format_amount(_SAMPLE_AMOUNT, currency)}


def _starting_amount(card: CardFields) -> Decimal:
    """Until a variant is chosen, the total holds the price on the card."""
    return card["amount"] if card["has_variants"] else card["choices"][0]["amount"]


def _variants_on_sale(products: Sequence[Any], shopper: Shopper) -> dict[str, list[Any]]:
    """Returns the variants that can be bought, by the key of each of the products that has any variants."""
    catalog = get_catalog()
    parent_fields = _parent_fields(catalog)
    if not parent_fields:
        return {}
    of_these_products = Q()
    for field in parent_fields:
        of_these_products |= Q(**{f"{field.name}__in": products})
    rows = (catalog.queryset if catalog.variants is None else catalog.variants).filter(of_these_products)
    if not rows.ordered:
        rows = rows.order_by("pk")
    on_sale = {variant.pk for variant in catalog.available_variants(rows.all(), shopper.http_request)}
    for field in parent_fields:
        _attach(products, rows, field)

    variants: dict[str, list[Any]] = {}
    for variant in rows:
        key = parent_key(variant)
        if key == key_of(variant):
            continue
        variants.setdefault(key, [])  # a product whose variants are sold out still has variants
        if variant.pk in on_sale:
            variants[key].append(variant)
    return variants


def _parent_fields(catalog: Catalog) -> list[Any]:
    """Returns the foreign keys that may lead from a variant to its product."""
    if catalog.variants is not None:
        return [catalog.variants.model._meta.get_field(catalog.variant_parent_field)]
    if not products_have_parents(catalog):
        return []
    # `Catalog.parent` follows one of the model's foreign keys to itself, and we cannot tell which.
    meta = catalog.queryset.model._meta
    return [
        field for field in meta.fields if field.many_to_one and field.related_model is meta.concrete_model
    ]


def _attach(products: Sequence[Any], variants: Iterable[Any], field: Any) -> None:
    """Gives each variant its loaded product, so that its label or its price costs no query."""
    by_target = {getattr(product, field.target_field.attname): product for product in products}
    for variant in variants:
        product = by_target.get(getattr(variant, field.attname))
        if product is not None:
            setattr(variant, field.name, product)


def _choice(card: CardFields, bought: Any, shopper: Shopper) -> dict[str, Any] | None:
    """Returns the template's fields for the form that buys the card's product, or one of its variants."""
    catalog = get_catalog()
    form = catalog.cart_form(bought, shopper.http_request)
    if form is None:
        return None
    price: Price | None = form.price
    if price is None and catalog.variants is None and bought is not card["product"]:
        price = catalog.price(bought, shopper.http_request, shopper.account)
    is_own_price = price is not None and price.amount != card["amount"]
    fields = {name: str(value) for name, value in form.fields.items()}
    return {
        "url": click_tokens.with_token(form.url, card["token"]) if card["token"] else form.url,
        "fields": list(fields.items()),
        "json": json.dumps(fields),
        "label": form.label or str(bought),
        "amount": price.amount if price else card["amount"],
        "price": format_amount(price.amount, price.currency) if price and is_own_price else "",
    }
