"""From Oscar's signals to `track`. An exception here would break a page or undo an order."""

from datetime import timedelta
from typing import Any

from django.db.models.signals import pre_save
from django.dispatch import receiver
from django.http import HttpRequest
from oscar.apps.basket.signals import basket_addition
from oscar.apps.catalogue.reviews.signals import review_added
from oscar.apps.checkout.signals import post_checkout

from recommender.contrib.oscar.catalog import purchase_fields, rating_fields
from recommender.contrib.oscar.repairs import repair_orders
from recommender.core.errors import log_errors
from recommender.identity.visitors import Visit
from recommender.models import OptOut, Placement
from recommender.signals import pulling_orders
from recommender.tracking import outbox, track
from recommender.tracking.actions import refuses_order_tracking

# The placements that our templates show, and how many products fill a row of Oscar's grid.
_PLACEMENTS = ("for-you", "trending", "similar", "bought-together", "cart")
_ROW_LENGTH = 4


@receiver(pre_save, sender=Placement)
def start_with_one_row(instance: Placement, raw: bool, **signal: Any) -> None:
    """Sets the first "number of products" of the placements that `migrate` creates."""
    if instance.pk is None and not raw and instance.slug in _PLACEMENTS:
        instance.count = _ROW_LENGTH


@receiver(basket_addition)
def track_addition(product: Any, request: HttpRequest | None = None, user: Any = None, **signal: Any) -> None:
    track(request, "cart", product, customer=user)


@receiver(review_added)
def track_review(review: Any, request: HttpRequest, **signal: Any) -> None:
    with log_errors("track a review"):
        track(request, "rating", review.product, **rating_fields(review))


@receiver(post_checkout)
def track_order(order: Any, request: HttpRequest, **signal: Any) -> None:
    with log_errors("track an order"):
        if refuses_order_tracking(Visit.of(request)):
            outbox.post(lambda: [_refusal(order)], durable=True)
            return
        # A webhook's request has no cookies. It must not be given a new guest's id.
        buyers_request = request if request.COOKIES else None
        for line in order.lines.exclude(product=None).select_related("product__parent"):
            track(buyers_request, "purchase", line.product, customer=order.user, **purchase_fields(line))


def _refusal(order: Any) -> OptOut:
    """Bars an order from the order sync. Oscar's own order does not record that its buyer refused."""
    margin = timedelta(seconds=1)  # tells this from the rows that `repairs` looks at
    return OptOut(
        digest=OptOut.digest_of_order(order.number),
        erased_from=order.date_placed - margin,
        erased_until=order.date_placed + margin,
    )


pulling_orders.connect(repair_orders)
