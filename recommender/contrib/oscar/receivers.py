"""From Oscar's signals to `track`. An exception here would break a page or undo an order."""

from typing import Any

from django.dispatch import receiver
from django.http import HttpRequest
from oscar.apps.basket.signals import basket_addition
from oscar.apps.catalogue.reviews.signals import review_added
from oscar.apps.checkout.signals import post_checkout

from recommender.contrib.oscar.catalog import opinion_of, sale_of
from recommender.core.errors import log_errors
from recommender.identity.visitors import Visit
from recommender.models import OptOut
from recommender.tracking import outbox, track


@receiver(basket_addition)
def track_addition(product: Any, request: HttpRequest | None = None, user: Any = None, **signal: Any) -> None:
    track(request, "cart", product, customer=user)


@receiver(review_added)
def track_review(review: Any, request: HttpRequest, **signal: Any) -> None:
    with log_errors("track a review"):
        track(request, "rating", review.product, **opinion_of(review))


@receiver(post_checkout)
def track_order(order: Any, request: HttpRequest, **signal: Any) -> None:
    with log_errors("track an order"):
        if not Visit.of(request).consents:
            # Oscar's order does not say so, and would come in later with all the others.
            placed, digest = order.date_placed, OptOut.digest_of_order(order.number)
            refusal = OptOut(digest=digest, erased_from=placed, erased_until=placed)
            outbox.post(lambda: [refusal])
        for line in order.lines.exclude(product=None).select_related("product__parent"):
            track(request, "purchase", line.product, **sale_of(line))
