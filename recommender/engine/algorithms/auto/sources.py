"""Learns the ties between products from events. Only fitting imports this, as it needs scipy."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from recommender.engine.algorithms.auto.links import Links, Source
from recommender.engine.algorithms.auto.pace import VISIT, ages
from recommender.engine.data import Events, Floats, Ints
from recommender.engine.tables import Sparse, Table

FACTORS = 48

_LONGEST = 300  # products that count for one customer or order, the newest first
_STEPS = 10
_REGRESSED = 3000
_LINKS = 12_000_000
_SLOW, _FAST = 0.5, 0.08  # half-lives, as shares of all events


def width(products: int) -> int:
    """How many links each product keeps."""
    return min(products, int(np.clip(_LINKS // products, 32, 128)))


def learn(events: Events, text: Table) -> tuple[Links, Floats]:
    """The links between products, and each product's place in a space of tastes."""
    size, kept = text.weight.shape
    events = events[events.shows_interest]
    age = ages(events.time) / max(len(events), 1)
    customers = _Groups.of(events.customer, events.product, age, size)
    basket = baskets(events)
    orders = _Groups.of(basket[basket >= 0], events.product[basket >= 0], age[basket >= 0], size)
    onward = _transitions(customers)
    following, preceding = _walk(onward, kept), _walk(onward.T.tocsr(), kept)
    near = _matrix(following, 20) + 0.5 * _matrix(preceding, 20)
    tastes = customers.matrix(_SLOW, damping=0.25)
    tables = {
        Source.ORDERS: _shared(orders, _SLOW, 0.5, kept),
        Source.RECENT_ORDERS: _shared(orders, _FAST, 0.0, kept),
        Source.CUSTOMERS: _shared(customers, _SLOW, 0.5, kept),
        Source.REGRESSION: _regression(tastes, kept),
        Source.NEXT: following,
        Source.PREVIOUS: preceding,
        Source.TWO_STEPS: Table.of_product(near + 0.1 * _matrix(text, 10), near, kept),
        Source.TEXT: text,
    }
    return Links.of(tables, kept), factors(tastes)


def baskets(events: Events) -> Ints:
    """A number for each event's order, or for its visit where a shop has no orders; -1 for neither."""
    if (events.order >= 0).any():
        return events.order
    order = np.argsort(events.customer, kind="stable")
    begins = (np.diff(events.customer[order], prepend=-1) != 0) | (
        np.diff(events.time[order], prepend=0) > VISIT
    )
    basket = np.empty(len(events), np.int32)
    basket[order] = begins.cumsum() - 1
    return basket


def factors(matrix: Sparse) -> Floats:
    """A vector for each column, by randomised SVD. Their products approximate a ridge regression."""
    vectors = np.random.default_rng(0).standard_normal((matrix.shape[1], FACTORS + 16), np.float32)
    for _ in range(4):
        vectors = matrix.T @ (matrix @ vectors)
        values, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        values = np.maximum(values, values[-1] * 1e-6 + 1e-20)
        vectors = vectors @ (rotation / np.sqrt(values)).astype(np.float32)
    energy = np.sqrt(values[-FACTORS:])
    return vectors[:, -FACTORS:] * np.sqrt(energy / (energy + energy[0])).astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Groups:
    """The distinct products of each customer or order, group after group, oldest first."""

    group: Ints
    product: Ints
    age: Floats
    size: int

    @classmethod
    def of(cls, group: Ints, product: Ints, age: Floats, size: int) -> Self:
        pair = group.astype(np.int64) * size + product
        order = np.argsort(pair, kind="stable")
        first = order[np.diff(pair[order], prepend=-1) != 0]
        last = order[np.diff(pair[order], append=-1) != 0]
        rows = last[np.argsort(group[last].astype(np.int64) * len(pair) + (first if FIRST else last))]
        _, slot, lengths = np.unique(group[rows], return_inverse=True, return_counts=True)
        kept = lengths.cumsum()[slot] - np.arange(len(rows)) <= _LONGEST
        return cls(slot[kept], product[rows[kept]], age[rows[kept]], size)

    def matrix(self, half_life: float, damping: float = 0.0) -> Sparse:
        """Groups by products. With damping, a long group says less of each of its products."""
        lengths = np.bincount(self.group)
        weight = 0.5 ** (self.age / half_life) * lengths[self.group] ** -damping
        entries = (weight.astype(np.float32), (self.group, self.product))
        return sparse.csr_array(entries, shape=(len(lengths), self.size))


FIRST = False


def _shared(groups: _Groups, half_life: float, novelty: float, kept: int) -> Table:
    """RP3beta: the chance of a walk from a product through a group to another, less its popularity."""
    matrix = groups.matrix(2 * half_life, damping=0.3)
    mass = matrix.power(2).sum(0)
    mass = mass + 0.1 * mass.sum() / max(np.count_nonzero(mass), 1) + 1e-9
    return Table.of_product(_scaled(matrix, mass ** (novelty - 1)).T, _scaled(matrix, mass**-novelty), kept)


def _regression(matrix: Sparse, kept: int) -> Table:
    """EASE: each of the commonest products regressed on the others, which discounts indirect ties."""
    size = matrix.shape[1]
    mass = matrix.power(2).sum(0)
    common = np.argsort(-mass, kind="stable")[: min(_REGRESSED, np.count_nonzero(mass))]
    table = Table(np.zeros((size, kept), np.int32), np.zeros((size, kept), np.float32))
    if len(common) > 1:
        gram = (matrix[:, common].T @ matrix[:, common]).toarray()
        gram[np.diag_indices_from(gram)] += 10 + 5 * mass[common].mean()
        inverse = linalg.inv(gram, overwrite_a=True, check_finite=False)
        weights = sparse.csr_array(np.maximum(inverse / -inverse.diagonal(), 0))
        best = Table.of_blocks([weights], len(common), kept)
        table.neighbour[common], table.weight[common] = common[best.neighbour], best.weight
    return table


def _transitions(customers: _Groups) -> Sparse:
    """How often one product followed another within a few steps, the nearer the more."""
    recency = (0.5 ** (customers.age / _SLOW)).astype(np.float32)
    counts = sparse.csr_array((customers.size, customers.size), dtype=np.float32)
    for step in range(1, _STEPS + 1):
        rows = np.flatnonzero(customers.group[step:] == customers.group[:-step])
        ends = customers.product[rows], customers.product[rows + step]
        counts += sparse.csr_array((recency[rows] * step**-0.9, ends), shape=counts.shape)
    return counts


def _walk(counts: Sparse, kept: int) -> Table:
    onward = _scaled(_scaled(counts.T, 1 / (counts.sum(1) + 3)).T, (counts.sum(0) + 3) ** -0.2)
    return Table.of_blocks([onward.tocsr()], counts.shape[0], kept)


def _scaled(matrix: Sparse, by_column: Floats) -> Sparse:
    return matrix @ sparse.diags_array(by_column.astype(np.float32))


def _matrix(table: Table, kept: int) -> Sparse:
    size = len(table.weight)
    rows, places = np.nonzero(table.weight[:, :kept])
    return sparse.csr_array((table.weight[rows, places], (rows, table.neighbour[rows, places])), (size, size))
