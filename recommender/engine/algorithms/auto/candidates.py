"""Chooses the products worth ranking for a query. The work never depends on the catalogue's size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.demand import POPULAR
from recommender.engine.algorithms.auto.interests import LASTING, VIEWS, Interests
from recommender.engine.algorithms.auto.knowledge import Knowledge
from recommender.engine.algorithms.auto.links import Source
from recommender.engine.data import Floats, Ints
from recommender.engine.items.index import unwanted
from recommender.engine.query import Query

_CANDIDATES = 128
_SEEDS = 40
_OWN = 88
_BEST_SELLERS = 20

_PULL = np.array([0.3, 1, 1], np.float32)  # by view
_SURE = 1000.0  # a merit that no link reaches
_FILLING = 1e-9 / np.arange(1, POPULAR + 1, dtype=np.float32)
# How much each source counts in closeness, and so in reasons: what can be said plainly comes first.
_EMPHASIS = {Source.ORDERS: 2, Source.TEXT: 1.5, Source.TWO_STEPS: 0.1}
TELLING = np.array([_EMPHASIS.get(source, 1) for source in Source], np.float32)


@dataclass(frozen=True, eq=False)
class Seeds:
    """The products that a list starts from: the context, or else the person's own."""

    product: Ints
    views: Floats  # by view and product
    pull: Floats

    @classmethod
    def of(cls, query: Query, person: Interests) -> Self:
        product, views = person.product, person.views
        if size := len(query.context):
            product, views = query.context, np.full((VIEWS, size), 1 / size, np.float32)
        return cls(product, views, _PULL @ views)

    def strongest(self) -> Self:
        if len(self.product) <= _SEEDS:
            return self
        top = self.pull.argpartition(-_SEEDS)[-_SEEDS:]
        return type(self)(self.product[top], self.views.take(top, 1), self.pull[top])


@dataclass(frozen=True, eq=False)
class Candidates:
    """A column for each candidate. Arrays marked + have one more, for all that were not chosen."""

    query: Query
    person: Interests
    start: Seeds
    seeds: Seeds  # the strongest of `start`, whose links were followed
    product: Ints
    own: Ints  # + the column of each of the person's products
    strength: Floats  # of all links to it
    ties: Floats  # + by source and seed
    closeness: Floats  # by seed

    @classmethod
    def of(cls, knowledge: Knowledge, query: Query, popular: Ints) -> Self:
        """The query needs a context, or a history that shows some interest."""
        person = knowledge.interests(query)
        start = Seeds.of(query, person)
        seeds, links, appeal = start.strongest(), knowledge.links, knowledge.demand.appeal
        neighbours = links.neighbour.take(seeds.product, 0)
        banned = unwanted(query, knowledge.repeats)
        pool = np.concatenate([neighbours.ravel(), person.product, popular, banned], dtype=np.intp)
        slot = _slots(pool, len(appeal))
        linked, slot = slot[: neighbours.size], slot[neighbours.size :]
        own, slot = slot[: len(person.product)], slot[len(person.product) :]
        popular, banned = slot[: len(popular)], slot[len(popular) :]

        given = links.strength.take(seeds.product, 0) * seeds.pull[:, None]
        strength = np.bincount(linked, given.ravel(), len(pool)).astype(np.float32)
        merit = strength * appeal.take(pool)
        merit[banned] = -np.inf
        popular = popular[merit[popular] >= 0][:POPULAR]
        merit[popular] += _FILLING[: len(popular)]
        merit[popular[: None if query.category else _BEST_SELLERS]] += _SURE
        if not len(query.context):
            merit[own[_top(person.views[LASTING] * appeal.take(person.product), _OWN)]] += _SURE
        chosen = (merit > 0).nonzero()[0]
        chosen = chosen[_top(merit[chosen], max(_CANDIDATES, query.count))]

        size = len(chosen)
        column = np.full(len(pool), size)
        column[chosen] = np.arange(size)
        ties = links.weights(seeds.product, column.take(linked).reshape(neighbours.shape), size)
        closeness = (TELLING @ ties.reshape(len(Source), -1)).reshape(ties.shape[1:])[:, :size]
        return cls(query, person, start, seeds, pool[chosen], column[own], strength[chosen], ties, closeness)


def _slots(pool: Ints, size: int) -> Ints:
    """For each mention of a product, one of its places in the pool. Only what was written is read."""
    places = np.empty(size, np.int32)
    places[pool] = np.arange(len(pool), dtype=np.int32)
    return places.take(pool).astype(np.intp)


def _top(values: Floats, count: int) -> Ints | slice:
    return values.argpartition(-count)[-count:] if len(values) > count else slice(None)
