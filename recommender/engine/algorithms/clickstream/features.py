"""The click features of each customer and product, and the preference that they imply."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, History, Ints, Mask, Product
from recommender.engine.interactions import TOP_RATING, Interactions
from recommender.engine.terms import Kind, Route

# Each feature is binned, so the features together name one cell of a small grid. Any classifier can then
# be stored as its probability for each cell, and serving needs no scikit-learn.
_BIN_EDGES = {
    "visits": (1, 2, 3, 4, 5, 7, 10, 15, 25, 50),
    "seconds": (1, 5, 10, 20, 40, 80, 160, 320, 640),
    "searched or direct": (1,),
    "wish list": (1,),
    "other visits to the brand": (1, 2, 5, 10, 25),
}
GRID = tuple(len(edges) + 1 for edges in _BIN_EDGES.values())

_CARTED_PREFERENCE = 0.85  # the share of carted products that were bought in the paper's shop
_VIEWED_PREFERENCE_RANGE = (0.01, 0.8)


def brands_of(products: Sequence[Product]) -> Ints:
    """Returns (products,): a number for the brand, or else for the narrowest category, or else -1."""
    numbers: dict[str, int] = {}
    brands = np.full(len(products), -1, np.int32)
    for position, product in enumerate(products):
        name = product.brand
        if not name and product.categories:
            name = product.categories[-1]
        if name:
            brands[position] = numbers.setdefault(name.casefold(), len(numbers))
    return brands


@dataclass(frozen=True, eq=False)
class ClickFeatures:
    """Each array has one entry for each row of `interactions`."""

    interactions: Interactions
    cell: Ints  # in the grid of features; carts and purchases are labels, and play no part in it
    viewed: Mask
    carted: Mask
    bought: Mask

    @classmethod
    def of(cls, events: History, brands: Ints) -> Self:
        interactions, row = Interactions.with_rows(events)

        def total(values: Floats | Mask) -> np.ndarray:
            return np.bincount(row, values, len(interactions))

        is_view = events.kind == Kind.VIEW.value
        is_sought = (events.route == Route.SEARCH.value) | (events.route == Route.DIRECT.value)
        visits = total(is_view)
        features = {
            "visits": visits,
            "seconds": total(events.seconds * is_view),
            "searched or direct": total(is_view & is_sought),
            "wish list": total(events.kind == Kind.WISHLIST.value),
            "other visits to the brand": _other_brand_visits(interactions, visits, brands),
        }
        bins = [np.searchsorted(edges, features[name], "right") for name, edges in _BIN_EDGES.items()]
        return cls(
            interactions,
            cell=np.ravel_multi_index(bins, GRID),
            viewed=visits > 0,
            carted=total(events.kind == Kind.CART.value) > 0,
            bought=total(events.kind == Kind.PURCHASE.value) > 0,
        )

    def examples(self) -> tuple[Ints, Mask]:
        """Returns the cell of each viewed product, and whether it was carted or bought."""
        return self.cell[self.viewed], (self.carted | self.bought)[self.viewed]

    def preferences(self, probabilities: Floats) -> Floats:
        """Returns preferences from 0 to 1. `probabilities` is the classifier's answer for each cell."""
        preferences = probabilities[self.cell].clip(*_VIEWED_PREFERENCE_RANGE).astype(np.float64)
        preferences[self.carted] = _CARTED_PREFERENCE
        preferences[self.bought] = 1.0
        rated = self.interactions.given
        preferences[rated] = (self.interactions.rating[rated] - 1) / (TOP_RATING - 1)
        return preferences


def _other_brand_visits(interactions: Interactions, visits: np.ndarray, brands: Ints) -> np.ndarray:
    """Returns, for each row, the customer's visits to other products of the same brand."""
    brand = brands[interactions.product]
    _, slot = np.unique(interactions.customer.astype(np.int64) << 32 | (brand + 1), return_inverse=True)
    brand_visits = np.bincount(slot, visits)[slot]
    return np.where(brand >= 0, brand_visits - visits, 0)
