"""The order sync: reads `Catalog.purchases` and, the first time, `Catalog.past_reviews`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import chain, groupby
from typing import TypeVar

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from recommender.catalog import Purchase, get_catalog
from recommender.core import config_cache
from recommender.core.db import batched, our_connection, pooler_safe_cursors
from recommender.core.errors import logger
from recommender.core.products import by_key, key_of
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import customer_key
from recommender.models import Event, Rating, Watermark
from recommender.signals import pulling_orders
from recommender.tracking.purchases import save_purchases
from recommender.tracking.rows import InvalidEventError, make_row
from recommender.tracking.writing import write

T = TypeVar("T")

WATERMARK = "orders"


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
    for lines in _read_before_writing(_line_batches(since)):
        new += save_purchases(lines, from_catalog=True)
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


def _line_batches(since: datetime) -> Iterator[list[Event]]:
    """Yields the unsaved lines of 200 orders at a time, so that no order is split."""
    by_order = groupby(get_catalog().purchases(since), lambda purchase: purchase.order)
    for orders in batched((list(purchases) for _, purchases in by_order), 200):
        yield list(_events(list(chain.from_iterable(orders))))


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


def _events(purchases: list[Purchase]) -> Iterator[Event]:
    for purchase, product in _with_products(purchases):
        with _skip_if_invalid(f"a line of order {purchase.order}"):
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
            yield row


def _with_products(purchases: list[Purchase]) -> Iterable[tuple[Purchase, Model]]:
    """Pairs each line with its product, and leaves out those whose product the shop has deleted."""
    purchases = [purchase for purchase in purchases if purchase.product is not None]
    found = by_key(key_of(line.product) for line in purchases if not isinstance(line.product, Model))
    for purchase in purchases:
        product = purchase.product
        if not isinstance(product, Model):
            product = found.get(key_of(product))
        if product is not None:
            yield purchase, product
