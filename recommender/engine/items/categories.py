"""Which products are in which categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.vocabulary import Vocabulary
from recommender.engine.data import Ints, Mask, Product
from recommender.engine.terms import category_key


@dataclass(frozen=True, eq=False)
class Categories:
    names: Vocabulary  # by `category_key`; "" is the whole shop
    bounds: Ints  # where each category's part of `members` begins
    members: Ints  # sorted within a category

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        members: dict[str, list[int]] = {"": []}
        for position, product in enumerate(products):
            for name in dict.fromkeys(["", *map(category_key, product.categories)]):
                members.setdefault(name, []).append(position)
        bounds = np.cumsum([0, *map(len, members.values())])
        joined = np.concatenate([np.array(part, np.int32) for part in members.values()])
        return cls(Vocabulary.of(members), bounds, joined)

    def part(self, name: str) -> slice:
        (number,) = self.names.positions([category_key(name)]).tolist() if name else [0]
        return slice(*self.bounds[number : number + 2].tolist()) if number >= 0 else slice(0)

    def hold(self, name: str, products: Ints) -> Mask:
        members = self.members[self.part(name)]
        products = products.astype(members.dtype)
        return members.searchsorted(products) < members.searchsorted(products, side="right")

    def ranked(self, places: Ints) -> Ints:
        """`members`, with each category in the order of its products' places."""
        category = np.repeat(np.arange(len(self.names)), np.diff(self.bounds))
        return self.members[np.argsort(category * len(places) + places[self.members])]
