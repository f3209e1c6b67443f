"""The brand, category and price of each product, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, Product

GROUPINGS = 3
BRAND, CATEGORY, PARENT_CATEGORY = range(GROUPINGS)


@dataclass(frozen=True, eq=False)
class ItemMetadata:
    """The last column is a blank product, which stands for all those that a refresh has added."""

    groups: Ints  # (groupings, products + 1); a product in no group gets a negative number of its own
    log_price: Floats  # (products + 1,); a product with no price gets the median

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        products = [*products, Product("")]
        return cls(_group_numbers(products), _log_prices(products))


def _group_numbers(products: Sequence[Product]) -> Ints:
    numbers: dict[tuple[str, ...], int] = {}
    groups = np.empty((GROUPINGS, len(products)), np.int32)
    for position, product in enumerate(products):
        names = {
            BRAND: (product.brand,),
            CATEGORY: tuple(product.categories),
            PARENT_CATEGORY: tuple(product.categories[:-1]),
        }
        for grouping, name in names.items():
            if any(name):
                groups[grouping, position] = numbers.setdefault(name, len(numbers))
            else:
                groups[grouping, position] = -1 - position
    return groups


def _log_prices(products: Sequence[Product]) -> Floats:
    price = np.array([product.price or 0 for product in products], float)
    is_priced = (price > 0) & np.isfinite(price)
    price[~is_priced] = np.median(price[is_priced]) if is_priced.any() else 1
    return np.log(price).astype(np.float32)
