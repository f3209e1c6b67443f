"""What the catalogue says of each product, as arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, Product
from recommender.engine.items.complements import log_prices
from recommender.engine.text.terms import model_number

GROUPINGS = 5
BRAND, CATEGORY, PARENT_CATEGORY, TOP_CATEGORY, MODEL = range(GROUPINGS)


@dataclass(frozen=True, eq=False)
class ItemMetadata:
    """The last column is a blank product, which stands for all those that a refresh has added."""

    groups: Ints  # (groupings, products + 1); a product in no group gets a negative number of its own
    log_price: Floats  # (products + 1,); a product with no price gets the median
    text_density: Floats  # (products + 1,) the mean cosine with its nearest products

    @classmethod
    def of(cls, products: Sequence[Product], stop_words: Collection[str], text_density: Floats) -> Self:
        products = [*products, Product("")]
        return cls(_group_numbers(products, stop_words), log_prices(products), np.pad(text_density, (0, 1)))


def _group_numbers(products: Sequence[Product], stop_words: Collection[str]) -> Ints:
    numbers: dict[tuple[str, ...], int] = {}
    groups = np.empty((GROUPINGS, len(products)), np.int32)
    for position, product in enumerate(products):
        names = {
            BRAND: (product.brand,),
            CATEGORY: tuple(product.categories),
            PARENT_CATEGORY: tuple(product.categories[:-1]),
            TOP_CATEGORY: tuple(product.categories[:1]),
            MODEL: (model_number(product.title, stop_words),),
        }
        for grouping, name in names.items():
            if any(name):
                groups[grouping, position] = numbers.setdefault(name, len(numbers))
            else:
                groups[grouping, position] = -1 - position
    return groups
