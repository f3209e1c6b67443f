"""Reads the shop's own books: its order lines and, once, its reviews."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from recommender.catalog import Purchase, get_catalog
from recommender.core import config_cache
from recommender.core.db import batched, pooler_safe_cursors
from recommender.core.errors import logger
from recommender.core.products import by_key, key_of
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import customer_key
from recommender.models import Bookmark, Event
from recommender.signals import pulling_orders
from recommender.tracking.purchases import save_purchases
from recommender.tracking.rows import InvalidEventError, make_row
from recommender.tracking.writing import write

BOOKMARK = "orders"


@pooler_safe_cursors()
def pull_orders(overlap: timedelta = timedelta(days=30)) -> int:
    """Reads what changed since the last time, less an overlap for late payments. Counts the new lines."""
    if not config_cache.preferences().tracking_on:
        return 0
    pulling_orders.send(None)
    started, last = timezone.now(), Bookmark.read(BOOKMARK)
    since = last - overlap if last else datetime(1970, 1, 2, tzinfo=UTC if settings.USE_TZ else None)
    orders = (list(lines) for _, lines in groupby(get_catalog().purchases(since), lambda line: line.order))
    new = sum(
        save_purchases(list(_events([line for order in batch for line in order])), from_catalog=True)
        for batch in batched(orders, 200)
    )
    if last is None:
        _pull_reviews()
    Bookmark.write(BOOKMARK, started)
    return new


def _pull_reviews() -> None:
    for reviews in batched(get_catalog().past_reviews()):
        ratings = []
        for one in reviews:
            with _leaving_out(f"a review of {one.product}"):
                opinion: dict[str, Any] = {"rating": one.rating, "review": one.review}
                ratings.append(
                    make_row("rating", one.product, customer_key(one.customer), one.written_at, **opinion)
                )
        gate = OptOutFilter.of(rating.person for rating in ratings)
        write([rating for rating in ratings if gate.admits(rating.person, rating.time)])


@contextmanager
def _leaving_out(what: str) -> Iterator[None]:
    try:
        yield
    except InvalidEventError as error:
        logger.warning("Left out %s. %s", what, error)


def _events(purchases: list[Purchase]) -> Iterator[Event]:
    for purchase, product in _with_products(purchases):
        with _leaving_out(f"a line of order {purchase.order}"):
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
    """Leaves out the lines whose product the shop has deleted."""
    purchases = [purchase for purchase in purchases if purchase.product is not None]
    found = by_key(key_of(line.product) for line in purchases if not isinstance(line.product, Model))
    for purchase in purchases:
        product = purchase.product
        if product := product if isinstance(product, Model) else found.get(key_of(product)):
            yield purchase, product
