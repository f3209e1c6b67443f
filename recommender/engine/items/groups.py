"""One way of dividing the products into groups, such as by brand."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.data import Ints, Mask


@dataclass(frozen=True, eq=False)
class Groups:
    number: Ints  # (products,) each product's group, or -1 for none
    bounds: Ints  # (groups + 1,) where each group begins in `members`
    members: Ints

    @staticmethod
    def numbers_of(names: Iterable[Hashable]) -> Ints:
        """Numbers the distinct names from 0. An empty name gets -1."""
        numbers: dict[Hashable, int] = {}
        return np.array([numbers.setdefault(name, len(numbers)) if name else -1 for name in names], np.int32)

    @classmethod
    def of(cls, number: Ints, rank: Ints) -> Self:
        """Within a group, the members with the lowest `rank` come first."""
        members = np.lexsort((rank, number)).astype(np.int32)
        return cls(number, number[members].searchsorted(np.arange(number.max(initial=-1) + 2)), members)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def members_of(self, group: int) -> Ints:
        if group < 0:
            return self.members[:0]
        return self.members[self.bounds[group] : self.bounds[group + 1]]

    def same(self, first: Ints, second: Ints) -> Mask:
        """Returns (first, second): whether two products are in one group."""
        number = self.number[first, None]
        return (number == self.number[second]) & (number >= 0)
