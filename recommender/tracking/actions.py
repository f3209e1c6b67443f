"""What a shop calls from its own views."""

from decimal import Decimal
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.utils import timezone

from recommender.core.errors import log_errors
from recommender.identity.visitors import Visit, customer_key
from recommender.tracking import outbox
from recommender.tracking.rows import make_row


def track(
    request: HttpRequest | None,
    kind: str,
    product: Model,
    *,
    customer: Any = None,
    visitor: str | None = None,
    order: object = None,
    line: object = None,
    quantity: int | Decimal = 1,
    price: Decimal | None = None,
    currency: str = "",
    rating: float | None = None,
    review: str = "",
) -> None:
    """Notes a "view", "wishlist", "cart", "purchase" or "rating".

    It is written after the view has returned, and only if the transaction around the call commits.
    Without a request, `customer` or `visitor` says whose it is. Errors are logged, never raised.
    """
    with log_errors("track an event"):
        time, visit = timezone.now(), Visit.of(request) if request is not None else None

        def rows() -> list[Model]:
            if visit and not visit.may_record:
                return []
            person = customer_key(customer) or visitor or (visit.actor() if visit else "")
            sale: dict[str, Any] = {
                "order": order,
                "line": line,
                "quantity": quantity,
                "price": price,
                "currency": currency,
            }
            return [make_row(kind, product, person, time, rating=rating, review=review, **sale)]

        outbox.post(rows, durable=kind == "purchase")


def visitor_key(request: HttpRequest) -> str:
    """A key to keep with an order, by which a later payment finds its visitor. "" without consent."""
    with log_errors("identify a visitor"):
        visit = Visit.of(request)
        if visit.consents:
            visit.keep_private()  # the page may hold the key, as in a form
            return visit.own_visitor()
    return ""
