"""What a shop calls to get a list in Python."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.http import HttpRequest

from recommender.core.errors import log_errors
from recommender.serving.arms import as_enrolled
from recommender.serving.asks import Ask, context_keys
from recommender.serving.lists import make_lists
from recommender.serving.shoppers import Shopper


class Recommendation(NamedTuple):
    product: Any  # the shop's own model instance
    score: float  # orders this list, and means nothing beyond it
    reason: str


def recommend(
    placement: str,
    *,
    request: HttpRequest | None = None,
    customer: Any = None,
    products: Iterable[Any] = (),
    count: int | None = None,
    category: object = "",
) -> list[Recommendation]:
    """The placement's list for the request's visitor, or for a customer (a user or a key).

    `products` is the page's product or the cart. Nothing is recorded. An error is logged, and gives [].
    Someone who is enrolled in an A/B test gets their arm's list, which may be empty.
    """
    with log_errors(f"recommend for {placement!r}"):
        ask = Ask.of(placement, context_keys(products), count, category)
        shopper = Shopper.of(request, customer)
        if ask.is_on and (own := as_enrolled(ask, shopper)):
            (made,) = make_lists([own], shopper)
            return [Recommendation(card.product, card.score, card.reason) for card in made.cards]
    return []
