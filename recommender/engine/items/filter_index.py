"""An inverted index of categories and attributes, which finds all the products that pass a filter."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.data import Floats, Ints, Mask, Product
from recommender.engine.filters import (
    Between,
    Condition,
    InCategory,
    ProductFilter,
    Value,
    all_values,
    as_number,
    category_keys,
    value_key,
)


@dataclass(frozen=True, eq=False)
class Postings:
    """The products of each term. Terms are kept as hashes, since one may be a whole paragraph."""

    hashes: NDArray[np.uint64]  # (terms,), sorted
    bounds: Ints  # (terms + 1,): where each term's products begin
    product: Ints

    @classmethod
    def of(cls, members: Mapping[str, Sequence[int]]) -> Self:
        by_hash = {_hash(term): products for term, products in members.items()}
        hashes = sorted(by_hash)
        parts = [by_hash[one] for one in hashes]
        bounds = np.cumsum([0, *map(len, parts)])
        return cls(np.array(hashes, np.uint64), bounds, np.fromiter(chain.from_iterable(parts), np.int32))

    def span(self, term: str) -> slice:
        """Returns a term's part of `product`, which is empty for an unknown term."""
        wanted = np.uint64(_hash(term))
        start, end = self.hashes.searchsorted(wanted), self.hashes.searchsorted(wanted, side="right")
        return slice(self.bounds[start], self.bounds[end])

    def products(self, term: str) -> Ints:
        return self.product[self.span(term)]


@dataclass(frozen=True, eq=False)
class FilterIndex:
    size: int
    categories: Postings  # by name or path
    values: Postings  # by "attribute=value"
    numeric: Postings  # by attribute, from the lowest number to the highest
    numbers: Floats  # the number of each entry of `numeric`

    @classmethod
    def of(cls, products: Sequence[Product]) -> Self:
        values: dict[str, list[int]] = defaultdict(list)
        entries: dict[str, list[tuple[float, int]]] = defaultdict(list)
        for (name, value, _), positions in _by_value(products).items():
            values[f"{name}={value_key(value)}"] += positions
            number = as_number(value)
            if number is not None:
                entries[name] += [(number, position) for position in positions]

        for column in entries.values():
            column.sort()
        numeric = Postings.of({name: [entry[1] for entry in column] for name, column in entries.items()})
        numbers = np.empty(len(numeric.product))
        for name, column in entries.items():
            numbers[numeric.span(name)] = [entry[0] for entry in column]
        return cls(len(products), Postings.of(_by_category(products)), Postings.of(values), numeric, numbers)

    def matching(self, product_filter: ProductFilter) -> Mask:
        """Returns (products,): whether each product passes."""
        passes = np.ones(self.size, bool)
        for condition in product_filter.conditions:
            meets = np.zeros(self.size, bool)
            for products in self._meeting(condition):
                meets[products] = True
            passes &= meets
        return passes

    def _meeting(self, condition: Condition) -> list[Ints]:
        if isinstance(condition, InCategory):
            return [self.categories.products(key) for key in condition.keys]
        if isinstance(condition, Between):
            span = self.numeric.span(condition.name)
            numbers = self.numbers[span]
            in_range = slice(
                numbers.searchsorted(condition.low), numbers.searchsorted(condition.high, "right")
            )
            return [self.numeric.product[span][in_range]]
        return [self.values.products(f"{condition.name}={key}") for key in condition.keys]


def _by_category(products: Sequence[Product]) -> dict[str, list[int]]:
    # Many products share their paths, whose keys are then worked out once.
    by_paths = defaultdict(list)
    for position, product in enumerate(products):
        by_paths[tuple(product.categories), *map(tuple, product.also_in)].append(position)
    members: dict[str, list[int]] = defaultdict(list)
    for positions in by_paths.values():
        for key in category_keys(products[positions[0]]):
            members[key] += positions
    return members


def _by_value(products: Sequence[Product]) -> dict[tuple[str, Value, type], list[int]]:
    """Groups products by attribute, value and its type, without which True and 1 would be one value."""
    members = defaultdict(list)
    for position, product in enumerate(products):
        for name, value in all_values(product):
            members[name, value, type(value)].append(position)
    return members


def _hash(term: str) -> int:
    return int.from_bytes(blake2b(term.encode(errors="replace"), digest_size=8).digest())
