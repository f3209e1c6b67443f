"""Learns the item graph and the item embeddings from events."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from recommender.engine.algorithms.auto.event_clock import basket_ids, event_clock, events_since
from recommender.engine.algorithms.auto.features.embeddings import Embedding
from recommender.engine.algorithms.auto.retrieval.graph import EdgeType, ItemGraph
from recommender.engine.arrays.top_k import Sparse, TopKNeighbours
from recommender.engine.data import Events, Floats, Ints

_FACTORS = 48
_MAX_GROUP_SIZE = 300  # products that count for one customer or order, the newest first
_MAX_SVD_CUSTOMERS = 400_000  # each takes a kilobyte, and the longest histories say most
_MAX_EDGES = 8_000_000
_MAX_TRANSITIONS = 40_000_000
_HALF_CONFIDENCE = 8  # the customers at which the edges from a product's events have half their strength
_SHRINKAGE = 4  # groups without the neighbour that are added to each product's own
# Half-lives, as shares of all events.
_SLOW = 0.5
_FAST = 0.05


@dataclass(frozen=True, eq=False)
class Likes:
    """The events that show interest, oldest first, with only the columns that are needed here."""

    customer: Ints
    product: Ints
    basket: Ints  # -1 outside any
    age: Floats  # from 0 to 1, in events

    @classmethod
    def of(cls, events: Events) -> Self:
        liked = events[events.shows_interest]
        clock = event_clock(liked)
        age = (events_since(liked.time, clock) / max(len(clock), 1)).astype(np.float32)
        return cls(liked.customer, liked.product, basket_ids(liked).astype(np.int32), age)


def graph_width(products: int) -> int:
    """Returns how many edges each product keeps."""
    return min(products, int(np.clip(_MAX_EDGES // products, 24, 128)))


def build_graph(likes: Likes, text: TopKNeighbours) -> ItemGraph:
    """Returns the graph of these events and text neighbours."""
    size, width = text.weight.shape
    tables = {EdgeType.TEXT: text}
    tables[EdgeType.DIRECTLY_NEXT] = _transition_probabilities(_direct_transitions(likes, size), width)
    customer_count = _add_customer_edges(tables, likes)
    tables[EdgeType.TWO_HOPS] = _two_hops(tables)
    _add_order_edges(tables, likes)  # last, as it needs the least memory beside the tables
    return ItemGraph.of(tables, customer_count / (customer_count + _HALF_CONFIDENCE), width)


def _add_customer_edges(tables: dict[EdgeType, TopKNeighbours], likes: Likes) -> Floats:
    """Adds the edges that come from whole histories, and returns each product's number of customers."""
    size, width = tables[EdgeType.TEXT].weight.shape
    customers = _Groups.of(likes.customer, likes.product, likes.age, size)
    tables[EdgeType.SAME_CUSTOMER] = _co_occurrence(customers.matrix(2 * _SLOW, 0.3), 0.5, width)
    max_distance = int(np.clip(_MAX_TRANSITIONS // (len(likes.product) + 1), 3, 10))
    transitions = customers.transitions(max_distance)
    tables[EdgeType.NEXT] = _transition_probabilities(transitions, width)
    transitions = transitions.T.tocsr()
    tables[EdgeType.PREVIOUS] = _transition_probabilities(transitions, width)
    return np.bincount(customers.product, minlength=size).astype(np.float32)


def _two_hops(tables: dict[EdgeType, TopKNeighbours]) -> TopKNeighbours:
    """Returns the neighbours of each product's neighbours. The first hop may also be by text."""
    text = tables[EdgeType.TEXT]
    one_hop = _as_matrix(tables[EdgeType.NEXT], 20) + 0.5 * _as_matrix(tables[EdgeType.PREVIOUS], 20)
    first_hop = one_hop + 0.1 * _as_matrix(text, 10)
    return TopKNeighbours.of_product(first_hop, one_hop, text.weight.shape[1])


def _add_order_edges(tables: dict[EdgeType, TopKNeighbours], likes: Likes) -> None:
    size, width = tables[EdgeType.TEXT].weight.shape
    in_basket = likes.basket >= 0
    orders = _Groups.of(likes.basket[in_basket], likes.product[in_basket], likes.age[in_basket], size)
    orders = orders.with_one_vote_each(likes.customer[in_basket])
    tables[EdgeType.SAME_ORDER] = _co_occurrence(orders.matrix(2 * _SLOW, 0.3), 0.5, width)
    tables[EdgeType.SAME_RECENT_ORDER] = _co_occurrence(orders.matrix(2 * _FAST, 0.5), 0.0, width)


def build_embeddings(likes: Likes, text_embeddings: Floats) -> Floats:
    """Returns an array of shape (products + 1, Embedding, factors), whose last row is blank."""
    size = len(text_embeddings)
    customers = _Groups.of(likes.customer, likes.product, likes.age, size)
    interactions = customers.matrix(_SLOW, 0.25)
    recent = customers.matrix(1.5 * _FAST, 0.25)
    del customers  # the SVD needs the room
    collaborative = svd_factors(_longest_rows(interactions, _MAX_SVD_CUSTOMERS))

    embeddings = np.zeros((size + 1, len(Embedding), _FACTORS), np.float32)
    embeddings[:size, Embedding.COLLABORATIVE] = collaborative
    embeddings[:size, Embedding.AUDIENCE_COLLABORATIVE] = _audience_mean(interactions, recent, collaborative)
    embeddings[:size, Embedding.TEXT] = text_embeddings
    embeddings[:size, Embedding.AUDIENCE_TEXT] = _audience_mean(interactions, interactions, text_embeddings)
    return embeddings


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
        rows = _last_rows(group.astype(np.int64) * catalogue_size + product)
        rows = rows[np.argsort(group[rows], kind="stable")]
        number = np.cumsum(np.diff(group[rows], prepend=-1) != 0, dtype=np.int32) - 1
        place_from_end = np.bincount(number).cumsum()[number] - np.arange(len(rows))
        kept = place_from_end <= _MAX_GROUP_SIZE
        rows = rows[kept]
        return cls(number[kept], product[rows], age[rows], catalogue_size, rows)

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


def _last_rows(values: Ints) -> Ints:
    """Returns the row of each value's last occurrence, in ascending order."""
    _, from_end = np.unique(values[::-1], return_index=True)
    return np.sort(len(values) - 1 - from_end).astype(np.int32)


def _direct_transitions(likes: Likes, size: int) -> Sparse:
    """Returns time-decayed counts of customers who went straight from the row's product to the column's."""
    by_customer = np.argsort(likes.customer, kind="stable").astype(np.int32)
    customer, product = likes.customer[by_customer], likes.product[by_customer]
    rows = np.flatnonzero((customer[1:] == customer[:-1]) & (product[1:] != product[:-1]))
    transition = product[rows].astype(np.int64) * size + product[rows + 1]
    # A customer counts once for a transition. The stable sort keeps their repeats of it together.
    rows = rows[np.argsort(transition, kind="stable")]
    transition.sort()
    rows = rows[(np.diff(transition, prepend=-1) != 0) | (np.diff(customer[rows], prepend=-1) != 0)]
    recency = 0.5 ** (likes.age[by_customer[rows + 1]] / (4 * _FAST))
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


def _longest_rows(matrix: Sparse, count: int) -> Sparse:
    """Returns the `count` rows that have the most entries, in their own order."""
    longest_first = np.argsort(-np.diff(matrix.indptr), kind="stable")
    return matrix[np.sort(longest_first[:count])]


def _audience_mean(interactions: Sparse, audience: Sparse, vectors: Floats) -> Floats:
    """Returns, for each product, the mean direction of the other products of its customers.

    Both matrices have the shape (customers, products): `interactions` makes each customer's vector, and
    `audience` weighs the customers of each product.
    """
    customer_vectors = interactions @ vectors
    norm = np.sqrt(np.vecdot(customer_vectors, customer_vectors))[:, None] + 1e-9
    customer_vectors /= norm
    total = audience.T @ customer_vectors
    del customer_vectors  # it is larger than all that follows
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
    rows = rows.astype(np.int32)  # or scipy keeps 64-bit indices, here and in all that is made from this
    return sparse.csr_array((table.weight[rows, places], (rows, table.neighbour[rows, places])), (size, size))
