"""What a customer's clicks say about each product that they met."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Floats, History, Ints, Mask
from recommender.engine.interactions import TOP_RATING, Interactions
from recommender.engine.terms import Kind, Route

# Each input is cut into steps, so that whichever classifier wins is stored as a table of its answers.
_STEPS = {
    "visits": (1, 2, 3, 4, 5, 7, 10, 15, 25, 50),
    "seconds": (1, 5, 10, 20, 40, 80, 160, 320, 640),
    "searched or direct": (1,),
    "wish list": (1,),
    "other visits to the brand": (1, 2, 5, 10, 25),
}
GRID = tuple(len(steps) + 1 for steps in _STEPS.values())

_CARTED = 0.85  # the share of carted products that were bought in the paper's shop
_VIEWED = (0.01, 0.8)  # the bounds for a product that was only viewed


@dataclass(frozen=True, eq=False)
class Signals:
    """The rows are those of `opinions`."""

    opinions: Interactions
    cell: Ints  # in the grid of inputs, which knows nothing of carts and purchases
    viewed: Mask
    carted: Mask
    bought: Mask

    @classmethod
    def of(cls, events: History, brand_of: Ints) -> Self:
        opinions, row = Interactions.with_rows(events)

        def total(values: Floats | Mask) -> np.ndarray:
            return np.bincount(row, values, len(opinions))

        views = events.kind == Kind.VIEW.value
        sought = (events.route == Route.SEARCH.value) | (events.route == Route.DIRECT.value)
        visits, brand = total(views), brand_of[opinions.product]
        _, pair = np.unique(opinions.customer.astype(np.int64) << 32 | brand + 1, return_inverse=True)
        elsewhere = (np.bincount(pair, visits)[pair] - visits) * (brand >= 0)
        wished, carted, bought = (
            total(events.kind == kind.value) for kind in (Kind.WISHLIST, Kind.CART, Kind.PURCHASE)
        )
        inputs = visits, total(events.seconds * views), total(views & sought), wished, elsewhere
        steps = [
            np.searchsorted(cuts, one, "right") for cuts, one in zip(_STEPS.values(), inputs, strict=True)
        ]
        return cls(opinions, np.ravel_multi_index(steps, GRID), visits > 0, carted > 0, bought > 0)

    def examples(self) -> tuple[Ints, Mask]:
        """The cell of each viewed product, and whether it went on to the cart or an order."""
        return self.cell[self.viewed], (self.carted | self.bought)[self.viewed]

    def preferences(self, chance: Floats) -> Floats:
        """From 0 to 1: the rating if there is one, or else bought, carted, or the cell's chance."""
        opinions = self.opinions
        preference = np.where(
            self.bought, 1.0, np.where(self.carted, _CARTED, chance[self.cell].clip(*_VIEWED))
        )
        return np.where(opinions.given, (opinions.rating - 1) / (TOP_RATING - 1), preference)
