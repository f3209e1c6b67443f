"""What an audience is wanted for."""

from dataclasses import dataclass
from typing import Any, Self

from django.core.exceptions import ValidationError

from recommender.core.products import by_key, key_of
from recommender.engine.filters import NO_FILTER, ProductFilter
from recommender.serving.errors import InvalidRequestError
from recommender.serving.request import context_keys
from recommender.serving.where import parse_categories, product_filter_of, require_known_categories


@dataclass(frozen=True)
class Target:
    """A product or a category."""

    product: Any = None  # the shop's instance, never a variant. It need not be available yet.
    category: ProductFilter = NO_FILTER

    @classmethod
    def of(cls, product: Any = None, category: Any = "") -> Self:
        """Checks a caller's arguments. A variant stands for its parent."""
        paths = parse_categories(category)
        if (product is None) != bool(paths):
            raise InvalidRequestError("Name either a product or a category.")
        if product is not None:
            return cls(product=_one_product(product))
        require_known_categories(paths)
        return cls(category=product_filter_of(paths, None))

    @property
    def key(self) -> str:
        """The product's key, or "" for a category."""
        return "" if self.product is None else key_of(self.product)


def _one_product(product: Any) -> Any:
    try:
        found = list(by_key(context_keys(product)).values())
    except ValidationError:
        found = []
    if len(found) != 1:
        raise InvalidRequestError(f"{product!r} is not one product of the catalogue.")
    return found[0]
