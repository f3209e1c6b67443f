"""A request to put given products in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from recommender.models.base import fingerprint
from recommender.serving.errors import InvalidRequestError
from recommender.serving.request import ListRequest

MAX_PRODUCTS = 50_000  # that are considered; any further ones keep their places


@dataclass(frozen=True, eq=False)
class ListingRequest:
    list_request: ListRequest  # the placement, the shopper and the algorithm
    keys: Sequence[str]  # a parent key for each row, in the shop's order; "" for what is no product
    relevance: float = 0.0  # the weight of the shop's order, from 0 to 1

    def __post_init__(self) -> None:
        if not 0 <= self.relevance <= 1:
            raise InvalidRequestError(f"The relevance is {self.relevance}, and must be from 0 to 1.")

    @cached_property
    def products(self) -> list[str]:
        """The distinct keys, in the shop's order. Variants of one product share a key."""
        distinct = dict.fromkeys(self.keys)
        distinct.pop("", None)
        return list(distinct)

    @cached_property
    def fingerprint(self) -> int:
        """The same for every page of a listing, whatever its URL or its query."""
        products = self.products if self.relevance else sorted(self.products)
        return fingerprint(float(self.relevance), ",".join(products))
