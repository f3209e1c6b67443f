"""Products too new to have a history, each with the known products that stand in for it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import TopKNeighbours, among, distinct
from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.items.text_index import TextIndex
from recommender.engine.terms import DAY

_STAND_INS = 30
_NEW_FOR = 30 * DAY
_FEW_CUSTOMERS = 10
_NEWCOMERS = 300


@dataclass(frozen=True, eq=False)
class NewItems:
    """The newest of the fitted products, and all that came with a refresh."""

    product: Ints  # sorted
    stand_ins: TopKNeighbours
    added: Floats  # Unix seconds, or minus infinity
    customers: Ints  # how many have an event with it
    newcomers: Ints  # the rows of those that still want exposure, the newest first

    @classmethod
    def of(cls, data: Dataset, lexicon: TextIndex) -> Self:
        everything = np.arange(len(data.products), dtype=np.int32)
        added, customers = _added(data, everything), _customers(data, everything)
        product = np.sort(everything[_newcomers(added, customers, data.now)])
        added, customers = added[product], customers[product]
        newcomers = _newcomers(added, customers, data.now)
        return cls(product, _stand_ins(data, product, lexicon), added, customers, newcomers)

    def extended(self, news: Dataset, known: int, lexicon: TextIndex) -> Self:
        """With new events, and the products from position `known` on."""
        arrivals = self
        if len(new := np.arange(known, len(news.products), dtype=np.int32)):
            old, more = self.stand_ins, _stand_ins(news, new, lexicon)
            arrivals = replace(
                self,
                product=np.concatenate([self.product, new]),
                stand_ins=TopKNeighbours(
                    np.vstack([old.neighbour, more.neighbour]), np.vstack([old.weight, more.weight])
                ),
                added=np.concatenate([self.added, _added(news, new)]),
                customers=np.pad(self.customers, (0, len(new))),
            )
        if not len(arrivals.product):
            return arrivals
        customers = arrivals.customers + _customers(news, arrivals.product)
        return replace(
            arrivals, customers=customers, newcomers=_newcomers(arrivals.added, customers, news.now)
        )

    def like(self, product: int) -> tuple[Ints, Floats]:
        """The stand-ins of a product that came with a refresh."""
        row = self.product.searchsorted(product)
        real = self.stand_ins.weight[row] > 0
        return self.stand_ins.neighbour[row, real], self.stand_ins.weight[row, real]

    def fitting(self, liked: Ints, now: float) -> Ints:
        """The newcomers that resemble any of the liked products, the closest first."""
        rows = self.newcomers[self.added[self.newcomers] > now - _NEW_FOR]
        neighbour, weight = self.stand_ins.neighbour[rows], self.stand_ins.weight[rows]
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


def _stand_ins(data: Dataset, products: Ints, lexicon: TextIndex) -> TopKNeighbours:
    rows = []
    for position in products.tolist():
        like, cosine = lexicon.like(data.products[position], _STAND_INS + 1)
        rows.append((like[like != position], cosine[like != position]))
    return TopKNeighbours.of_rows(rows, _STAND_INS)
