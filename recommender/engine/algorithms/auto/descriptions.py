"""What the catalogue says of each product, whatever has happened to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, Product


@dataclass(frozen=True, eq=False)
class Descriptions:
    words: Floats  # by product: a unit vector of its text
    groups: Ints  # by product: its brand, narrowest category and the one above; negative for none
    price: Floats  # by product: the logarithm, or the shop's median

    @classmethod
    def of(cls, products: Sequence[Product], words: Floats) -> Self:
        numbers: dict[Sequence[str], int] = {}
        groups = [
            [numbers.setdefault(name, len(numbers)) if any(name) else ~position for name in _groups(product)]
            for position, product in enumerate(products)
        ]
        price = np.log(
            [product.price if product.price and product.price > 0 else np.nan for product in products]
        )
        usual = np.median(price[np.isfinite(price)]) if np.isfinite(price).any() else 0
        words = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-9)
        return cls(
            words, np.array(groups, np.int32), np.where(np.isfinite(price), price, usual).astype(np.float32)
        )


def _groups(product: Product) -> list[tuple[str, ...]]:
    return [(product.brand,), ("", *product.categories), ("", *product.categories[:-1])]
