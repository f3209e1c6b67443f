"""Products too new to have a history, each with the fitted products whose text is most like its own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import TopKNeighbours, among, distinct
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.items.text_index import TextIndex
from recommender.engine.terms import DAY

_NEIGHBOURS = 30
_NEW_FOR = 30 * DAY
_FEW_CUSTOMERS = 10
_NEWCOMERS = 300


@dataclass(frozen=True, eq=False)
class NewItems:
    """The newest of the fitted products, and all that came with a refresh."""

    product: Ints  # sorted
    content_neighbours: TopKNeighbours
    added: Floats  # Unix seconds, or minus infinity
    customers: Ints  # how many have an event with it
    newcomers: Ints  # the rows of those that still want exposure, the newest first

    @classmethod
    def of(cls, data: Dataset, text_index: TextIndex) -> Self:
        everything = np.arange(len(data.products), dtype=np.int32)
        added, customers = _added(data, everything), _customers(data, everything)
        product = np.sort(everything[_newcomers(added, customers, data.now)])
        added, customers = added[product], customers[product]
        newcomers = _newcomers(added, customers, data.now)
        return cls(product, _content_neighbours(data, product, text_index), added, customers, newcomers)

    def extended(self, increment: Dataset, known: int, text_index: TextIndex) -> Self:
        """With new events, and the products from position `known` on."""
        new_items = self
        if len(new := np.arange(known, len(increment.products), dtype=np.int32)):
            old, more = self.content_neighbours, _content_neighbours(increment, new, text_index)
            new_items = replace(
                self,
                product=np.concatenate([self.product, new]),
                content_neighbours=TopKNeighbours(
                    np.vstack([old.neighbour, more.neighbour]), np.vstack([old.weight, more.weight])
                ),
                added=np.concatenate([self.added, _added(increment, new)]),
                customers=np.pad(self.customers, (0, len(new))),
            )
        if not len(new_items.product):
            return new_items
        customers = new_items.customers + _customers(increment, new_items.product)
        return replace(
            new_items, customers=customers, newcomers=_newcomers(new_items.added, customers, increment.now)
        )

    def like(self, product: int) -> tuple[Ints, Floats]:
        """Returns the content neighbours of a product that came with a refresh."""
        row = self.product.searchsorted(product)
        real = self.content_neighbours.weight[row] > 0
        return self.content_neighbours.neighbour[row, real], self.content_neighbours.weight[row, real]

    def fitting(self, liked: Ints, now: float) -> Ints:
        """The newcomers that resemble any of the liked products, the closest first."""
        rows = self.newcomers[self.added[self.newcomers] > now - _NEW_FOR]
        neighbour, weight = self.content_neighbours.neighbour[rows], self.content_neighbours.weight[rows]
        fit = (weight * among(neighbour.ravel(), liked).reshape(weight.shape)).sum(1)
        fit /= 1 + self.customers[rows] / _FEW_CUSTOMERS
        return self.product[rows[np.argsort(-fit, kind="stable")[: np.count_nonzero(fit)]]]


def _newcomers(added: Floats, customers: Ints, now: float) -> Ints:
    rows = np.flatnonzero((added > now - _NEW_FOR) & (customers < _FEW_CUSTOMERS))
    return rows[np.argsort(-added[rows], kind="stable")[:_NEWCOMERS]]


def _added(data: Dataset, products: Ints) -> Floats:
    return np.array([data.products[position].added or -np.inf for position in products.tolist()])


def _customers(data: Dataset, products: Ints) -> Ints:
    size = len(data.products)
    pairs = distinct(data.events.customer.astype(np.int64) * size + data.events.product)
    return np.bincount(pairs % max(size, 1), minlength=size)[products]


def _content_neighbours(data: Dataset, products: Ints, text_index: TextIndex) -> TopKNeighbours:
    rows = []
    for position in products.tolist():
        like, cosine = text_index.like(data.products[position], _NEIGHBOURS + 1)
        rows.append((like[like != position], cosine[like != position]))
    return TopKNeighbours.of_rows(rows, _NEIGHBOURS)
