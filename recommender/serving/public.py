"""What a shop calls to get a list in Python."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django.http import HttpRequest

from recommender.core.errors import log_errors
from recommender.serving.pipeline import make_unrecorded_list
from recommender.serving.request import ListRequest, context_keys, excluded_keys
from recommender.serving.shopper import Shopper


class Recommendation(NamedTuple):
    product: Any  # the shop's own model instance
    score: float  # orders this list, and means nothing beyond it
    reason: str


def recommend(
    placement: str,
    *,
    request: HttpRequest | None = None,
    customer: Any = None,
    product: Any = None,
    products: Iterable[Any] = (),
    count: int | None = None,
    category: Any = "",
    where: Mapping[str, Any] | str | None = None,
    exclude: Any = (),
) -> list[Recommendation]:
    """Returns the placement's list for the request's visitor, or for a customer (a user or a key).

    `product` is the page's, and `products` the cart. Nothing is recorded. An error is logged, and gives [].
    Someone who is enrolled in an A/B test gets their arm's list, which may be empty.
    """
    with log_errors(f"recommend for {placement!r}"):
        shopper = Shopper.of(request, customer)
        wanted = ListRequest.of(
            placement,
            shopper,
            context=context_keys(product, products),
            count=count,
            category=category,
            where=where,
            exclude=excluded_keys(exclude),
        )
        cards = make_unrecorded_list(wanted).cards
        return [Recommendation(card.product, card.score, card.reason) for card in cards]
    return []
