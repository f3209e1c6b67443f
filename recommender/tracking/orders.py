"""The order sync: reads `Catalog.purchases` and, the first time, `Catalog.past_reviews`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import chain, groupby
from typing import Any, TypeVar

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from recommender.catalog import Purchase, get_catalog
from recommender.core import config_cache
from recommender.core.db import batched, our_connection, pooler_safe_cursors
from recommender.core.errors import logger
from recommender.core.products import by_sku_or_primary_key, is_product, variants_by_primary_key
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import customer_key
from recommender.models import Event, Rating, Watermark
from recommender.signals import pulling_orders
from recommender.tracking.purchases import save_purchases
from recommender.tracking.rows import InvalidEventError, make_row
from recommender.tracking.writing import write

T = TypeVar("T")

WATERMARK = "orders"

_AMBIGUOUS = "%s is the primary key of a product and of a variant. Pass the instance, or the variant's SKU."
_LOGGED_LINES = 20


class _LeftOut:
    """Counts the order lines that cannot be stored, and logs the first few with their causes."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, purchase: Purchase, cause: str) -> None:
        self.count += 1
        if self.count <= _LOGGED_LINES:
            logger.warning("Left out a line of order %s. %s", purchase.order, cause)

    def log_total(self) -> None:
        if self.count > 1:
            logger.warning("Left out %s order lines in all.", self.count)


@pooler_safe_cursors()
def pull_orders(overlap: timedelta = timedelta(days=30)) -> int:
    """Reads what changed since the last time, less an overlap for late payments. Counts the new lines."""
    if not config_cache.preferences().tracking_on:
        return 0
    pulling_orders.send(None)
    started = timezone.now()
    last = Watermark.read(WATERMARK)
    since = last - overlap if last else datetime(1970, 1, 2, tzinfo=UTC if settings.USE_TZ else None)
    new = 0
    left_out = _LeftOut()
    for lines in _read_before_writing(_line_batches(since, left_out)):
        new += save_purchases(lines, from_catalog=True)
    left_out.log_total()
    if last is None:
        _pull_reviews()
    Watermark.write(WATERMARK, started)
    return new


def _read_before_writing(rows: Iterator[T]) -> Iterable[T]:
    """On SQLite, reads all rows into memory. Other databases stream them.

    The catalogue's `iterator()` holds a cursor open. SQLite refuses any write on that connection, without
    waiting, once another connection has written since the cursor was opened.
    """
    return list(rows) if our_connection().vendor == "sqlite" else rows


def _line_batches(since: datetime, left_out: _LeftOut) -> Iterator[list[Event]]:
    """Yields the unsaved lines of 200 orders at a time, so that no order is split."""
    by_order = groupby(get_catalog().purchases(since), lambda purchase: purchase.order)
    for orders in batched((list(purchases) for _, purchases in by_order), 200):
        yield list(_events(list(chain.from_iterable(orders)), left_out))


def _pull_reviews() -> None:
    for ratings in batched(_read_before_writing(_past_ratings())):
        opt_outs = OptOutFilter.of(rating.person for rating in ratings)
        write([rating for rating in ratings if opt_outs.admits(rating.person, rating.time)])


def _past_ratings() -> Iterator[Event | Rating]:
    for past in get_catalog().past_reviews():
        with _skip_if_invalid(f"a review of {past.product}"):
            person = customer_key(past.customer)
            yield make_row(
                "rating", past.product, person, past.written_at, rating=past.rating, review=past.review
            )


@contextmanager
def _skip_if_invalid(what: str) -> Iterator[None]:
    try:
        yield
    except InvalidEventError as error:
        logger.warning("Left out %s. %s", what, error)


def _events(purchases: list[Purchase], left_out: _LeftOut) -> Iterator[Event]:
    named = [line.product for line in purchases if not isinstance(line.product, Model | None)]
    found = by_sku_or_primary_key(named)
    ambiguous = _ambiguous_numbers(found)
    for purchase in purchases:
        product = purchase.product
        if not isinstance(product, Model):
            if product in ambiguous:
                left_out.add(purchase, _AMBIGUOUS % product)
                continue
            product = found.get(product)
        if product is None:
            if isinstance(purchase.product, str) and get_catalog().variants is not None:
                left_out.add(purchase, f"No variant has the reference {purchase.product!r}.")
            continue  # the shop has deleted it
        try:
            yield _event(purchase, product)
        except InvalidEventError as error:
            left_out.add(purchase, str(error))


def _ambiguous_numbers(found: dict[Any, Any]) -> set[Any]:
    """Returns those primary keys of products that a variant of another product has too."""
    catalog = get_catalog()
    if catalog.variants is None:
        return set()
    products = {value: product for value, product in found.items() if is_product(product, catalog)}
    variants = variants_by_primary_key(map(str, products))
    ambiguous = set()
    for value, product in products.items():
        variant = variants.get(str(value))
        if variant is not None and getattr(variant, catalog.variant_parent_field) != product:
            ambiguous.add(value)
    return ambiguous


def _event(purchase: Purchase, product: Model) -> Event:
    row = make_row(
        "purchase",
        product,
        customer_key(purchase.customer) or purchase.visitor or "",
        purchase.placed_at,
        order=purchase.order,
        line=purchase.line,
        quantity=purchase.quantity,
        refunded=purchase.refunded,
        price=purchase.price,
        currency=purchase.currency,
    )
    assert isinstance(row, Event)
    return row
