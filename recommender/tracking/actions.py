"""What a shop calls from its own views."""

from decimal import Decimal
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.utils import timezone

from recommender.catalog import get_catalog
from recommender.core.errors import log_errors
from recommender.identity import robots
from recommender.identity.visitors import Visit, customer_key
from recommender.tracking import outbox
from recommender.tracking.rows import make_row


def track(
    request: HttpRequest | None,
    kind: str,
    product: Model | str,
    *,
    customer: Any = None,
    visitor: str | None = None,
    order: object = None,
    line: object = None,
    quantity: int | Decimal | None = None,
    price: Decimal | None = None,
    currency: str = "",
    rating: float | None = None,
    review: str = "",
) -> None:
    """Records a "view", "wishlist", "unwishlist", "cart", "purchase", "refund" or "rating".

    It is written after the view has returned, and only if the transaction around the call commits.
    Without a request, `customer` or `visitor` says whose it is. Errors are logged, never raised.
    `product` is a product, a variant, or the SKU of one of `Catalog.variants`.
    `quantity` is 1 by default. For a refund it is the total refunded so far, and by default the whole line.
    """
    with log_errors("track an event"):
        time = timezone.now()
        visit = None if request is None or kind == "refund" else Visit.of(request)

        def rows() -> list[Model]:
            person = customer_key(customer) or visitor or ""
            if visit and visit.may_record:
                person = person or visit.actor()
            elif visit and kind == "purchase" and not refuses_order_tracking(visit):
                person = person or visit.customer or visit.visitor
            elif visit:
                return []
            row = make_row(
                kind,
                product,
                person,
                time,
                order=order,
                line=line,
                quantity=quantity,
                price=price,
                currency=currency,
                rating=rating,
                review=review,
            )
            return [row]

        outbox.post(rows, durable=kind in ("purchase", "refund"))


def visitor_key(request: HttpRequest) -> str:
    """Returns a key to keep with an order, so that a later payment finds its guest. "" without consent."""
    with log_errors("identify a visitor"):
        visit = Visit.of(request)
        if visit.consents:
            visit.keep_private()  # the page may hold the key, as in a form
            return visit.own_visitor()
    return ""


def refuses_order_tracking(visit: Visit) -> bool:
    """Whether the buyer behind a request has refused to be tracked.

    An order is real whatever its user agent, which may be a payment provider's or an app's. A webhook has
    no cookies, no user and no browser's agent. It cannot speak for the buyer, so `may_track` is not asked.
    """
    request = visit.request
    if visit.sends_gpc:
        return True
    agent = request.headers.get("User-Agent", "Mozilla/")
    is_browser = agent.startswith("Mozilla/") and not visit.is_robot and not robots.lacks_agent(request)
    is_webhook = not (request.COOKIES or visit.customer or is_browser)
    return not is_webhook and not get_catalog().may_track(request)
