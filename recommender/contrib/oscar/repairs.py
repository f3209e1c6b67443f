"""Corrects, once, the orders that version 0.1.0 dropped or counted as refunded.

That version took a payment webhook for a buyer who refused tracking, and stored the same `OptOut` for both.
Its period is the instant of the order. An erasure's is longer, and so is that of a refusal stored today.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import F
from django.utils import timezone
from oscar.core.loading import get_model

from recommender.core.db import atomic, batched
from recommender.core.products import parent_key
from recommender.engine.terms import Kind
from recommender.identity.visitors import customer_key
from recommender.models import Event, OptOut, Watermark
from recommender.tracking.orders import WATERMARK

REPAIRED = "oscar-orders-repaired"

_CHECKOUT_WITHIN = timedelta(days=1)
_SAME_REQUEST = timedelta(seconds=2)


def repair_orders(**signal: Any) -> None:
    """Lifts the bars on webhook orders, and has the sync that follows read every order again."""
    if Watermark.read(REPAIRED):
        return
    suspects = OptOut.objects.filter(erased_from=F("erased_until"), objects_to_profiling=False)
    for batch in batched(suspects.values_list("digest", "erased_from"), 200):
        times = dict(batch)
        for order in get_model("order", "Order").objects.filter(date_placed__in=times.values()):
            digest = OptOut.digest_of_order(order.number)
            if digest in times and _buyer_was_tracked(order):
                suspects.filter(digest=digest).delete()
    with atomic():
        if Watermark.read(WATERMARK):
            Watermark.write(WATERMARK, datetime(1971, 1, 1, tzinfo=UTC if settings.USE_TZ else None))
        Watermark.write(REPAIRED, timezone.now())


def _buyer_was_tracked(order: Any) -> bool:
    """Whether we recorded the filling of this order's basket, which a buyer who refused would not allow.

    An erased buyer's cart events are gone, so their orders stay barred.
    """
    additions = Event.objects.filter(kind=Kind.CART.value, batch=None)
    if order.user:
        additions = additions.filter(person=customer_key(order.user))

    last_line = order.basket.lines.order_by("date_created").last() if order.basket else None
    if last_line:
        period = last_line.date_created, last_line.date_created + _SAME_REQUEST
        if additions.filter(product=parent_key(last_line.product), time__range=period).exists():
            return True
    if not order.user:
        return False

    # Oscar copies a guest's lines to a new basket at login, and shops delete old baskets.
    products = [parent_key(line.product) for line in order.lines.exclude(product=None)]
    period = order.date_placed - _CHECKOUT_WITHIN, order.date_placed
    return additions.filter(product__in=products, time__range=period).exists()
