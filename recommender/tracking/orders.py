"""Reads the shop's own order lines through `Catalog.purchases`."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from recommender import live
from recommender.catalog import Purchase, get_catalog
from recommender.models import Bookmark, Event
from recommender.products import batched, by_key, key_of
from recommender.shield import logger
from recommender.tracking.purchases import save_purchases
from recommender.tracking.rows import InvalidEventError, make_row
from recommender.visitors import customer_key

BOOKMARK = "orders"


def pull_orders(overlap: timedelta = timedelta(days=30)) -> int:
    """Reads what changed since the last time, less an overlap for late payments. Counts the new lines."""
    if not live.preferences().tracking_on:
        return 0
    started, last = timezone.now(), Bookmark.read(BOOKMARK)
    since = last - overlap if last else datetime(1970, 1, 2, tzinfo=UTC if settings.USE_TZ else None)
    orders = (list(lines) for _, lines in groupby(get_catalog().purchases(since), lambda line: line.order))
    new = sum(
        save_purchases(list(_events([line for order in batch for line in order])), from_books=True)
        for batch in batched(orders, 200)
    )
    Bookmark.write(BOOKMARK, started)
    return new


def _events(purchases: list[Purchase]) -> Iterator[Event]:
    for purchase, product in _with_products(purchases):
        try:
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
        except InvalidEventError as error:
            logger.warning("Left out a line of order %s. %s", purchase.order, error)
        else:
            assert isinstance(row, Event)
            yield row


def _with_products(purchases: list[Purchase]) -> Iterable[tuple[Purchase, Model]]:
    """Leaves out the lines whose product the shop has deleted."""
    purchases = [purchase for purchase in purchases if purchase.product is not None]
    found = by_key(key_of(line.product) for line in purchases if not isinstance(line.product, Model))
    for purchase in purchases:
        product = purchase.product
        if product := product if isinstance(product, Model) else found.get(key_of(product)):
            yield purchase, product
