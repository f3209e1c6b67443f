"""What the catalogue says of each product, whatever has happened to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, Product

GROUPS = 3
BRAND, CATEGORY, DEPARTMENT = range(GROUPS)  # the narrowest category, and the one above it


@dataclass(frozen=True, eq=False)
class Descriptions:
    """The last product is a blank, which stands for all that came with a refresh."""

    groups: Ints  # by group and product; a product with none has a negative one of its own
    price: Floats  # the logarithm, or that of the shop's median

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        products = [*products, Product("")]
        numbers: dict[tuple[str, ...], int] = {}
        groups = [
            [numbers.setdefault(name, len(numbers)) if any(name) else ~position for name in _groups(product)]
            for position, product in enumerate(products)
        ]
        price = np.array([product.price or 0 for product in products], float)
        is_priced = (price > 0) & np.isfinite(price)
        price[~is_priced] = np.median(price[is_priced]) if is_priced.any() else 1
        return cls(np.array(groups, np.int32).T.copy(), np.log(price).astype(np.float32))


def _groups(product: Product) -> list[tuple[str, ...]]:
    return [(product.brand,), ("", *product.categories), ("", *product.categories[:-1])]
