"""Learns the item graph and the item embeddings from events."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from recommender.engine.algorithms.auto.event_clock import basket_ids
from recommender.engine.algorithms.auto.features.embeddings import Embedding
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType, ItemGraph
from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Events, Floats, Ints

_FACTORS = 48
_MAX_GROUP_SIZE = 300  # products that count for one customer or order, the newest first
_MAX_EDGES = 8_000_000
_MAX_TRANSITIONS = 40_000_000
_HALF_CONFIDENCE = 8  # the customers at which the edges from a product's events have half their strength
_SHRINKAGE = 4  # groups without the neighbour that are added to each product's own
# Half-lives, as shares of all events.
_SLOW = 0.5
_FAST = 0.05


def graph_width(products: int) -> int:
    """Returns how many edges each product keeps."""
    return min(products, int(np.clip(_MAX_EDGES // products, 24, 128)))


def build_graph(events: Events, age: Floats, text: TopKNeighbours) -> ItemGraph:
    """Returns the graph of these events and text neighbours. `age` is each event's, from 0 to 1."""
    size, width = text.weight.shape
    customers = _Groups.of(events.customer, events.product, age, size)
    basket = basket_ids(events)
    in_basket = basket >= 0
    orders = _Groups.of(basket[in_basket], events.product[in_basket], age[in_basket], size)
    orders = orders.with_one_vote_each(events.customer[in_basket])

    max_distance = int(np.clip(_MAX_TRANSITIONS // (len(events) + 1), 3, 10))
    transitions = customers.transitions(max_distance)
    following = _transition_probabilities(transitions, width)
    preceding = _transition_probabilities(transitions.T.tocsr(), width)
    one_hop = _as_matrix(following, 20) + 0.5 * _as_matrix(preceding, 20)
    tables = {
        EdgeType.SAME_ORDER: _co_occurrence(orders.matrix(2 * _SLOW, 0.3), 0.5, width),
        EdgeType.SAME_RECENT_ORDER: _co_occurrence(orders.matrix(2 * _FAST, 0.5), 0.0, width),
        EdgeType.SAME_CUSTOMER: _co_occurrence(customers.matrix(2 * _SLOW, 0.3), 0.5, width),
        EdgeType.DIRECTLY_NEXT: _transition_probabilities(_direct_transitions(events, age, size), width),
        EdgeType.NEXT: following,
        EdgeType.PREVIOUS: preceding,
        EdgeType.TWO_HOPS: TopKNeighbours.of_product(one_hop + 0.1 * _as_matrix(text, 10), one_hop, width),
        EdgeType.TEXT: text,
    }
    customer_count = np.bincount(customers.product, minlength=size).astype(np.float32)
    return ItemGraph.of(tables, customer_count / (customer_count + _HALF_CONFIDENCE), width)


def build_embeddings(events: Events, age: Floats, text_embeddings: Floats) -> Floats:
    """Returns an array of shape (products, Embedding, factors)."""
    customers = _Groups.of(events.customer, events.product, age, len(text_embeddings))
    interactions = customers.matrix(_SLOW, 0.25)
    recent_interactions = customers.matrix(1.5 * _FAST, 0.25)
    collaborative = svd_factors(interactions)
    embeddings = {
        Embedding.COLLABORATIVE: collaborative,
        Embedding.AUDIENCE_COLLABORATIVE: _audience_mean(interactions, recent_interactions, collaborative),
        Embedding.TEXT: text_embeddings,
        Embedding.AUDIENCE_TEXT: _audience_mean(interactions, interactions, text_embeddings),
    }
    return np.stack([embeddings[embedding] for embedding in Embedding], 1)


def svd_factors(matrix: Sparse) -> Floats:
    """Returns an array of shape (columns, factors), by randomised SVD.

    The factors are shrunk, so that their dot products approximate a ridge regression between columns.
    """
    factors = np.zeros((matrix.shape[1], _FACTORS), np.float32)
    if not matrix.nnz:
        return factors
    rank = min(_FACTORS, *matrix.shape)
    _, singular_values, components = randomized_svd(matrix, rank, n_iter=3, random_state=0)
    energy = singular_values**2
    penalty = max(energy[-1], 1e-3 * energy[0])
    factors[:, :rank] = components.T * np.sqrt(energy / (energy + penalty))
    return factors


@dataclass(frozen=True, eq=False)
class _Groups:
    """The distinct products of each customer or order: group after group, and oldest first in each."""

    group: Ints
    product: Ints
    age: Floats
    catalogue_size: int
    event: Ints  # the row of each entry among the events that were given
    weight: Floats | float = 1.0

    @classmethod
    def of(cls, group: Ints, product: Ints, age: Floats, catalogue_size: int) -> Self:
        pair = group.astype(np.int64) * catalogue_size + product
        _, from_end = np.unique(pair[::-1], return_index=True)
        last_event = len(pair) - 1 - from_end
        rows = last_event[np.argsort(group[last_event].astype(np.int64) * len(pair) + last_event)]
        _, number, lengths = np.unique(group[rows], return_inverse=True, return_counts=True)
        place_from_end = lengths.cumsum()[number] - np.arange(len(rows))
        kept = place_from_end <= _MAX_GROUP_SIZE
        rows = rows[kept]
        return cls(number[kept].astype(np.int32), product[rows], age[rows], catalogue_size, rows)

    def with_one_vote_each(self, customer: Ints) -> Self:
        """Weakens repeats, so that all of a customer's groups add at most one to any co-occurrence."""
        pair = customer[self.event].astype(np.int64) * self.catalogue_size + self.product
        _, slot, repeats = np.unique(pair, return_inverse=True, return_counts=True)
        return replace(self, weight=repeats[slot] ** -0.5)

    def matrix(self, half_life: float, damping: float) -> Sparse:
        """Returns time-decayed weights of shape (groups, products), divided by group size ** damping."""
        lengths = np.bincount(self.group)
        weight = self.weight * 0.5 ** (self.age / half_life) * lengths[self.group] ** -damping
        entries = (weight.astype(np.float32), (self.group, self.product))
        return sparse.csr_array(entries, shape=(len(lengths), self.catalogue_size))

    def transitions(self, max_distance: int) -> Sparse:
        """Returns how often the column's product followed the row's. Nearer and later pairs count more."""
        recency = (0.5 ** (self.age / _SLOW)).astype(np.float32)
        counts = sparse.csr_array((self.catalogue_size, self.catalogue_size), dtype=np.float32)
        for distance in range(1, max_distance + 1):
            earlier = np.flatnonzero(self.group[distance:] == self.group[:-distance])
            later = earlier + distance
            weight = recency[later] * distance**-0.9
            counts += sparse.csr_array((weight, (self.product[earlier], self.product[later])), counts.shape)
        return counts


def _direct_transitions(events: Events, age: Floats, size: int) -> Sparse:
    """Returns time-decayed counts of customers who went straight from the row's product to the column's."""
    by_customer = np.argsort(events.customer, kind="stable")
    customer, product = events.customer[by_customer], events.product[by_customer].astype(np.int64)
    rows = np.flatnonzero((customer[1:] == customer[:-1]) & (product[1:] != product[:-1]))
    _, transition = np.unique(product[rows] * size + product[rows + 1], return_inverse=True)
    _, first = np.unique(transition * (customer.max(initial=0) + 1) + customer[rows], return_index=True)
    rows = rows[first]
    recency = (0.5 ** (age[by_customer[rows + 1]] / (4 * _FAST))).astype(np.float32)
    return sparse.csr_array((recency, (product[rows], product[rows + 1])), shape=(size, size))


def _co_occurrence(matrix: Sparse, alpha: float, width: int) -> TopKNeighbours:
    """Returns the columns' neighbours by asymmetric cosine, with shrinkage.

    An `alpha` of ½ gives the cosine, and 0 the probability of the neighbour given the product.
    """
    norm = matrix.power(2).sum(0)
    mean_norm = norm.sum() / max(np.count_nonzero(norm), 1)
    mean_entry = norm.sum() / max(matrix.nnz, 1)
    norm = norm + max(0.1 * mean_norm, _SHRINKAGE * mean_entry) + 1e-9
    left = _scale_columns(matrix, norm ** (alpha - 1)).T
    return TopKNeighbours.of_product(left, _scale_columns(matrix, norm**-alpha), width)


def _transition_probabilities(counts: Sparse, width: int) -> TopKNeighbours:
    """Returns each row's likeliest columns, smoothed, and with a mild penalty on popular ones."""
    row_scale = sparse.diags_array((1 / (counts.sum(1) + 3)).astype(np.float32), format="csr")
    return TopKNeighbours.of_product(row_scale, _scale_columns(counts, (counts.sum(0) + 3) ** -0.2), width)


def _audience_mean(interactions: Sparse, audience: Sparse, vectors: Floats) -> Floats:
    """Returns, for each product, the mean direction of the other products of its customers.

    Both matrices have the shape (customers, products): `interactions` makes each customer's vector, and
    `audience` weighs the customers of each product.
    """
    customer_vectors = interactions @ vectors
    norm = np.linalg.norm(customer_vectors, axis=1, keepdims=True) + 1e-9
    total = audience.T @ (customer_vectors / norm)
    own_part = (audience * interactions).T @ (1 / norm) * vectors
    weight = audience.sum(0)[:, None]
    return ((total - own_part) / (weight + 0.3 * weight.mean() + 1e-9)).astype(np.float32)


def _scale_columns(matrix: Sparse, scale: Floats) -> Sparse:
    data = matrix.data * scale.astype(np.float32)[matrix.indices]
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _as_matrix(table: TopKNeighbours, width: int) -> Sparse:
    """Returns each product's first `width` neighbours, in the shape (products, products)."""
    size = len(table.weight)
    rows, places = np.nonzero(table.weight[:, :width])
    return sparse.csr_array((table.weight[rows, places], (rows, table.neighbour[rows, places])), (size, size))
