"""Retrieves the candidates of a query. The work does not grow with the catalogue."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.retrieval.graph import EdgeType, ItemGraph
from recommender.engine.algorithms.auto.retrieval.profile import LONG_TERM, WEIGHTINGS, UserProfile
from recommender.engine.data import Floats, Ints
from recommender.engine.query import Query

MAX_POPULAR = 400
MIN_CANDIDATES = 128

_MAX_SEEDS = 40
_MAX_OWN_PRODUCTS = 88
_BEST_SELLERS = 20

_WEIGHTING_MIX = np.array([0.3, 1, 1], np.float32)  # latest, recent and long-term
_ALWAYS_RETRIEVED = 1000.0  # a retrieval score that no edge reaches
_PADDING_SCORE = 1e-9  # of the most popular product, and below that of any edge

# How much each type of edge counts in `Candidates.relatedness`. A reason names the seed that is most
# related, so the types that a shopper can be told about weigh most.
_EMPHASIS = {EdgeType.SAME_ORDER: 2, EdgeType.TEXT: 1.5, EdgeType.TWO_HOPS: 0.1}
EDGE_TYPE_WEIGHTS = np.array([_EMPHASIS.get(edge_type, 1) for edge_type in EdgeType], np.float32)


@dataclass(frozen=True, eq=False)
class Seeds:
    """The products that retrieval starts from: the query's context, or else the person's history."""

    product: Ints  # (seeds,)
    recency_weights: Floats  # (weightings, seeds)
    weight: Floats  # (seeds,) a mix of the weightings

    @classmethod
    def of(cls, query: Query, profile: UserProfile) -> Self:
        product, recency_weights = profile.product, profile.recency_weights
        if len(query.context):
            product = query.context
            recency_weights = np.full((WEIGHTINGS, len(product)), 1 / len(product), np.float32)
        return cls(product, recency_weights, _WEIGHTING_MIX @ recency_weights)

    def strongest(self) -> Self:
        if len(self.product) <= _MAX_SEEDS:
            return self
        top = self.weight.argpartition(-_MAX_SEEDS)[-_MAX_SEEDS:]
        return type(self)(self.product[top], self.recency_weights.take(top, 1), self.weight[top])


@dataclass(frozen=True, eq=False)
class Candidates:
    """The retrieved products, and their edges from the seeds.

    Column number `len(product)` is a spare one, which stands for every product that was not retrieved.
    """

    query: Query
    profile: UserProfile
    all_seeds: Seeds
    seeds: Seeds  # the strongest, whose edges were followed
    product: Ints  # (candidates,)
    own_column: Ints  # the column of each product of the profile
    strength: Floats  # (candidates,) of all edges to it, weighted by seed
    edge_weights: Floats  # (edge types, seeds, candidates + 1)
    relatedness: Floats  # (seeds, candidates)


def retrieve(
    query: Query,
    profile: UserProfile,
    graph: ItemGraph,
    popularity_prior: Floats,
    popular: Ints,
    excluded: Ints,
) -> Candidates:
    """Returns the best of the seeds' neighbours, of the person's own products and of `popular`.

    The query needs a context, or a history that shows some interest.
    """
    all_seeds = Seeds.of(query, profile)
    seeds = all_seeds.strongest()
    neighbours = graph.neighbour.take(seeds.product, 0)
    pool = _Pool(neighbours, profile.product, popular, excluded, len(popularity_prior))

    edge_strength = graph.strength.take(seeds.product, 0) * seeds.weight[:, None]
    strength = np.bincount(pool.neighbours, edge_strength.ravel(), len(pool.product)).astype(np.float32)
    retrieval_score = strength * popularity_prior.take(pool.product)
    retrieval_score[pool.excluded] = -np.inf
    if query.candidates is not None:
        retrieval_score[~query.candidates.take(pool.product)] = -np.inf

    allowed_popular = pool.popular[retrieval_score[pool.popular] >= 0]
    ranks = np.arange(1, len(allowed_popular) + 1, dtype=np.float32)
    retrieval_score[allowed_popular] += _PADDING_SCORE / ranks
    retrieval_score[allowed_popular[:_BEST_SELLERS]] += _ALWAYS_RETRIEVED
    if not len(query.context):
        own_score = profile.recency_weights[LONG_TERM] * popularity_prior.take(profile.product)
        retrieval_score[pool.own[_top(own_score, _MAX_OWN_PRODUCTS)]] += _ALWAYS_RETRIEVED

    chosen = (retrieval_score > 0).nonzero()[0]
    chosen = chosen[_top(retrieval_score[chosen], max(MIN_CANDIDATES, query.count))]
    size = len(chosen)
    column = np.full(len(pool.product), size)
    column[chosen] = np.arange(size)

    edge_columns = column.take(pool.neighbours).reshape(neighbours.shape)
    edge_weights = graph.edge_weights(seeds.product, edge_columns, size)
    relatedness = EDGE_TYPE_WEIGHTS @ edge_weights.reshape(len(EdgeType), -1)
    return Candidates(
        query=query,
        profile=profile,
        all_seeds=all_seeds,
        seeds=seeds,
        product=pool.product[chosen],
        own_column=column[pool.own],
        strength=strength[chosen],
        edge_weights=edge_weights,
        relatedness=relatedness.reshape(edge_weights.shape[1:])[:, :size],
    )


class _Pool:
    """Every product that retrieval mentions, repeats included.

    The other attributes give each mention a slot in `product`, the same for all mentions of one product.
    Scores are summed by slot, which takes neither a sort nor a pass over the catalogue.
    """

    def __init__(self, neighbours: Ints, own: Ints, popular: Ints, excluded: Ints, catalogue_size: int):
        self.product = np.concatenate([neighbours.ravel(), own, popular, excluded], dtype=np.intp)
        # Left uninitialised, since only the entries that are written are read.
        slot_by_product = np.empty(catalogue_size, np.int32)
        slot_by_product[self.product] = np.arange(len(self.product), dtype=np.int32)
        slots = slot_by_product.take(self.product).astype(np.intp)

        own_start = neighbours.size
        popular_start = own_start + len(own)
        excluded_start = popular_start + len(popular)
        self.neighbours = slots[:own_start]
        self.own = slots[own_start:popular_start]
        self.popular = slots[popular_start:excluded_start]
        self.excluded = slots[excluded_start:]


def _top(values: Floats, count: int) -> Ints | slice:
    """Returns an index of the `count` largest values, in no order."""
    if len(values) <= count:
        return slice(None)
    return values.argpartition(-count)[-count:]
