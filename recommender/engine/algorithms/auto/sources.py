"""Learns the ties between products from events. Only fitting imports this, as it needs scipy."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recommender.engine.algorithms.auto.links import Links, Source
from recommender.engine.algorithms.auto.pace import baskets
from recommender.engine.algorithms.auto.spaces import Space
from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Events, Floats, Ints

_FACTORS = 48
_LONGEST = 300  # products that count for one customer or order, the newest first
_LINKS = 8_000_000
_TRANSITIONS = 40_000_000
_SLOW, _FAST = 0.5, 0.05  # half-lives, as shares of all events


def width(products: int) -> int:
    """How many links each product keeps."""
    return min(products, int(np.clip(_LINKS // products, 24, 128)))


def learn(events: Events, age: Floats, text: TopKNeighbours, words: Floats) -> tuple[Links, Floats]:
    """The links between products, and each product's vectors. `age` is each event's, from 0 to 1."""
    size, kept = text.weight.shape
    customers = _Groups.of(events.customer, events.product, age, size)
    basket = baskets(events)
    in_basket = basket >= 0
    orders = _Groups.of(basket[in_basket], events.product[in_basket], age[in_basket], size)
    onward = customers.transitions(int(np.clip(_TRANSITIONS // (len(events) + 1), 3, 10)))
    following, preceding = _walk(onward, kept), _walk(onward.T.tocsr(), kept)
    near = _matrix(following, 20) + 0.5 * _matrix(preceding, 20)
    tables = {
        Source.ORDERS: _shared(orders.matrix(2 * _SLOW, 0.3), 0.5, kept),
        Source.RECENT_ORDERS: _shared(orders.matrix(2 * _FAST, 0.5), 0.0, kept),
        Source.CUSTOMERS: _shared(customers.matrix(2 * _SLOW, 0.3), 0.5, kept),
        Source.RECENTLY_NEXT: _walk(_straight_steps(events, age, size), kept),
        Source.NEXT: following,
        Source.PREVIOUS: preceding,
        Source.TWO_STEPS: TopKNeighbours.of_product(near + 0.1 * _matrix(text, 10), near, kept),
        Source.TEXT: text,
    }
    profiles = customers.matrix(_SLOW, 0.25)
    taste = factors(profiles)
    vectors = {
        Space.TASTE: taste,
        Space.AUDIENCE_TASTE: _audience(profiles, customers.matrix(1.5 * _FAST, 0.25), taste),
        Space.WORDS: words,
        Space.AUDIENCE_WORDS: _audience(profiles, profiles, words),
    }
    return Links.of(tables, kept), np.stack([vectors[space] for space in Space], 1)


def factors(matrix: Sparse) -> Floats:
    """A vector for each column, by randomised SVD. Their products approximate a ridge regression."""
    vectors = np.random.default_rng(0).standard_normal((matrix.shape[1], _FACTORS + 16), np.float32)
    for _ in range(4):
        vectors = matrix.T @ (matrix @ vectors)
        values, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        values = np.maximum(values, values[-1] * 1e-6 + 1e-20)
        vectors = vectors @ (rotation / np.sqrt(values)).astype(np.float32)
    energy = np.sqrt(values[-_FACTORS:])
    return vectors[:, -_FACTORS:] * np.sqrt(energy / (energy + energy[0])).astype(np.float32)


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
        last = len(pair) - 1 - np.unique(pair[::-1], return_index=True)[1]
        rows = last[np.argsort(group[last].astype(np.int64) * len(pair) + last)]
        _, slot, lengths = np.unique(group[rows], return_inverse=True, return_counts=True)
        kept = lengths.cumsum()[slot] - np.arange(len(rows)) <= _LONGEST
        return cls(slot[kept].astype(np.int32), product[rows[kept]], age[rows[kept]], size)

    def matrix(self, half_life: float, damping: float) -> Sparse:
        """Groups by products. With damping, a long group says less of each of its products."""
        lengths = np.bincount(self.group)
        weight = 0.5 ** (self.age / half_life) * lengths[self.group] ** -damping
        entries = (weight.astype(np.float32), (self.group, self.product))
        return sparse.csr_array(entries, shape=(len(lengths), self.size))

    def transitions(self, steps: int) -> Sparse:
        """How often one product followed another within so many steps, the nearer the more."""
        recency = (0.5 ** (self.age / _SLOW)).astype(np.float32)
        counts = sparse.csr_array((self.size, self.size), dtype=np.float32)
        for step in range(1, steps + 1):
            rows = np.flatnonzero(self.group[step:] == self.group[:-step])
            ends = self.product[rows], self.product[rows + step]
            counts += sparse.csr_array((recency[rows + step] * step**-0.9, ends), shape=counts.shape)
        return counts


def _straight_steps(events: Events, age: Floats, size: int) -> Sparse:
    """Who went straight from one product to another lately. Going back and forth counts once each way."""
    order = np.argsort(events.customer, kind="stable")
    customer, product = events.customer[order], events.product[order].astype(np.int64)
    rows = np.flatnonzero((customer[1:] == customer[:-1]) & (product[1:] != product[:-1]))
    pair = np.unique(product[rows] * size + product[rows + 1], return_inverse=True)[1]
    rows = rows[np.unique(pair * (customer.max(initial=0) + 1) + customer[rows], return_index=True)[1]]
    recency = (0.5 ** (age[order[rows + 1]] / (4 * _FAST))).astype(np.float32)
    return sparse.csr_array((recency, (product[rows], product[rows + 1])), shape=(size, size))


def _shared(matrix: Sparse, novelty: float, kept: int) -> TopKNeighbours:
    """The groups that two products share: as a share of the first's at novelty 0, as a cosine at ½."""
    mass = matrix.power(2).sum(0)
    mass = mass + 0.1 * mass.sum() / max(np.count_nonzero(mass), 1) + 1e-9
    return TopKNeighbours.of_product(
        _scaled(matrix, mass ** (novelty - 1)).T, _scaled(matrix, mass**-novelty), kept
    )


def _walk(counts: Sparse, kept: int) -> TopKNeighbours:
    """The smoothed chance of each step, with a little of its end's popularity taken out."""
    onward = sparse.diags_array((1 / (counts.sum(1) + 3)).astype(np.float32), format="csr")
    return TopKNeighbours.of_product(onward, _scaled(counts, (counts.sum(0) + 3) ** -0.2), kept)


def _audience(profiles: Sparse, chose: Sparse, vectors: Floats) -> Floats:
    """For each product, the mean direction of the other products of the customers who chose it."""
    customers = profiles @ vectors
    length = np.linalg.norm(customers, axis=1, keepdims=True) + 1e-9
    itself = (chose * profiles).T @ (1 / length) * vectors
    mass = chose.sum(0)[:, None]
    return ((chose.T @ (customers / length) - itself) / (mass + 0.3 * mass.mean() + 1e-9)).astype(np.float32)


def _scaled(matrix: Sparse, by_column: Floats) -> Sparse:
    data = matrix.data * by_column.astype(np.float32)[matrix.indices]
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _matrix(table: TopKNeighbours, kept: int) -> Sparse:
    size = len(table.weight)
    rows, places = np.nonzero(table.weight[:, :kept])
    return sparse.csr_array((table.weight[rows, places], (rows, table.neighbour[rows, places])), (size, size))
