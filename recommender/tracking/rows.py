"""Checks an event that the shop reports, and makes its row."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from recommender.catalog import amount_of, get_catalog
from recommender.core.currencies import currency_code
from recommender.core.products import (
    is_product,
    is_separate_variant,
    key_of,
    not_a_product,
    parent_key,
    variants_by_reference,
)
from recommender.engine.terms import Kind
from recommender.models import Event, Rating
from recommender.models.base import KEY_LENGTH

KINDS = {kind.name.lower(): kind for kind in Kind}
MAX_QUANTITY = 10**8
MAX_PRICE = 10**13


class InvalidEventError(ValueError):
    pass


def make_row(
    kind: str,
    product: Model | str,
    person: str,
    time: datetime,
    *,
    order: object = None,
    line: object = None,
    quantity: Any = None,
    refunded: Any = 0,
    price: Any = None,
    currency: str = "",
    rating: Any = None,
    review: str = "",
) -> Event | Rating:
    """Returns the unsaved row for an event, or raises `InvalidEventError`. Text is a variant's SKU."""
    product, key = _product_and_parent_key(product)
    if kind == "refund":
        return _make_refund(product, time, order, line, quantity)
    if kind == "unwishlist":
        return _make_removed_wish(product, person, time)
    if kind not in KINDS:
        known = ", ".join(KINDS)
        raise InvalidEventError(f"The kind of event is {kind!r}, not one of {known}, unwishlist or refund.")
    catalog = get_catalog()
    if not person and not (kind == "purchase" and order is not None):
        raise InvalidEventError(f"A {kind} needs a request, a customer or a visitor.")
    own_key = key_of(product)
    common = {"person": _key("person", person), "product": _key("product", key), "time": _as_datetime(time)}
    if kind == "rating":
        value = float(_number("rating", rating, *catalog.rating_scale))
        return Rating(value=value, review=(review or "").replace("\0", "")[: Rating.MAX_REVIEW], **common)
    event = Event(kind=KINDS[kind].value, variant="" if own_key == key else own_key, **common)
    event.quantity = round(_number("quantity", 1 if quantity is None else quantity, 0.001, MAX_QUANTITY), 3)
    if kind == "purchase":
        event.order, event.line = _key("order", order) or None, _key("line", line)
        event.refunded = min(
            round(_number("refunded quantity", refunded or 0, 0, MAX_QUANTITY), 3), event.quantity
        )
        event.price = None if price is None else round(_number("price", price, 0, MAX_PRICE), 4)
        currency = str(currency or getattr(price, "currency", "") or catalog.currency)
        # An unknown name may be the shop's own unit, such as points. It is no reason to lose the order.
        event.currency = currency_code(currency, catalog.currency) or _key("currency", currency, 12).upper()
    return event


def _product_and_parent_key(product: Any) -> tuple[Model, str]:
    catalog = get_catalog()
    if isinstance(product, str) and catalog.variants is not None:
        variants = variants_by_reference([product])
        if product not in variants:
            raise InvalidEventError(f"No variant has the reference {product!r}.")
        product = variants[product]
    is_known_model = is_product(product, catalog) or is_separate_variant(product, catalog)
    if not is_known_model or product.pk is None:
        raise InvalidEventError(not_a_product(product))
    try:
        return product, parent_key(product)
    except ValueError as error:
        raise InvalidEventError(error) from None


def _make_refund(product: Model, time: datetime, order: object, line: object, quantity: Any) -> Event:
    """Returns a report for `tracking.refunds`. With no quantity, all that was bought is refunded."""
    if order is None or order == "":
        raise InvalidEventError("A refund needs the order that it belongs to.")
    total = MAX_QUANTITY if quantity is None else quantity
    report = make_row("purchase", product, "", time, order=order, line=line, quantity=total)
    assert isinstance(report, Event)
    report.quantity, report.refunded = Decimal(0), report.quantity
    return report


def _make_removed_wish(product: Model, person: str, time: datetime) -> Event:
    """Returns a report for `tracking.wishes`."""
    report = make_row("wishlist", product, person, time)
    assert isinstance(report, Event)
    report.refunded = report.quantity
    return report


def _as_datetime(time: object) -> datetime:
    """A day, or a time with or without a zone, in the form that the project's `USE_TZ` calls for."""
    if not isinstance(time, date):
        raise InvalidEventError(f"The time is {time!r}, not a datetime.")
    moment = time if isinstance(time, datetime) else datetime.combine(time, datetime.min.time())
    if timezone.is_aware(moment) == settings.USE_TZ:
        return moment
    convert = timezone.make_aware if settings.USE_TZ else timezone.make_naive
    return convert(moment, timezone.get_default_timezone())


def _key(name: str, value: object, length: int = KEY_LENGTH) -> str:
    text = "" if value is None else str(value.pk if isinstance(value, Model) else value)
    if len(text) > length or "\0" in text:
        raise InvalidEventError(f"The {name} must be text of up to {length} characters, with no NUL.")
    return text


def _number(name: str, value: object, low: float, high: float) -> Decimal:
    if (number := amount_of(value)) is not None and low <= float(number) <= high:
        return number
    raise InvalidEventError(f"The {name} is {value!r}, not a number from {low:g} to {high:g}.")
