"""Candidates for a query and what is known of each. Training and serving both come here."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.auto import demand, interests
from recommender.engine.algorithms.auto.demand import Demand
from recommender.engine.algorithms.auto.descriptions import Descriptions
from recommender.engine.algorithms.auto.interests import VIEWS, Interests
from recommender.engine.algorithms.auto.links import Links, Source
from recommender.engine.data import Floats, Ints
from recommender.engine.query import Query

CANDIDATES = 128
_SEEDS = 40
_OWN = 80
_POPULAR = 20

_SIZES = {
    "links": VIEWS * len(Source),
    "relative links": len(Source),
    "strength": 2,
    "taste": VIEWS + 1,
    "words": VIEWS,
    "groups": VIEWS * 3,
    "price": 2,
    "own": interests.FACTS,
    "demand": sum(demand.FACTS.values()),
    "habits": interests.HABITS + 1,
}
_ENDS = np.cumsum(list(_SIZES.values())).tolist()
ROWS = {name: slice(end - size, end) for (name, size), end in zip(_SIZES.items(), _ENDS, strict=True)}
FEATURES = _ENDS[-1]


@dataclass(frozen=True, eq=False)
class Candidates:
    product: Ints
    features: Floats  # by feature and candidate
    seeds: Ints  # the products whose links were followed
    pull: Floats  # by seed
    ties: Floats  # by seed, candidate and source


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that was learnt of the products up to one moment."""

    links: Links
    tastes: Floats
    demand: Demand
    descriptions: Descriptions
    horizon: float  # seconds
    end: float  # the time of the last event

    def candidates(self, query: Query, unwanted: Ints, popular: Ints) -> Candidates:
        history = query.history
        if not (liked := history.shows_interest).all():
            history = history[liked]
        # A history that ended long ago, with the shop's own, is not that of a customer who has left.
        now = min(query.now, max(self.end, history.time[-1] if len(history) else 0) + self.horizon)
        person = Interests.of(history, now, self.horizon)
        if len(query.context):
            known = query.context
            views = np.ones((VIEWS, len(known)), np.float32)
        else:
            known, views = person.product, person.views
        views = views / views.sum(1, keepdims=True)
        pull = views[0] * 0.3 + views[1] + views[2]
        if len(known) > _SEEDS:
            top = pull.argpartition(-_SEEDS)[-_SEEDS:]
            seeds, seed_views, pull = known[top], views[:, top], pull[top]
        else:
            seeds, seed_views = known, views

        # Every mention of a product gets one slot, through a table that is never read where not written.
        neighbours = self.links.neighbour.take(seeds, 0)
        pool = np.concatenate([neighbours.ravel(), person.product, popular, unwanted], dtype=np.intp)
        linked, own = neighbours.size, neighbours.size + len(person.product)
        slots = np.empty(len(self.demand.facts), np.int32)
        slots[pool] = np.arange(len(pool), dtype=np.int32)
        slot = slots.take(pool).astype(np.intp)
        given = self.links.strength.take(seeds, 0) * pull[:, None]
        strength = np.bincount(slot[:linked], given.ravel(), len(pool)).astype(np.float32)
        banned = slot[own + len(popular) :]
        strength[banned] = -1
        live = (strength > 0).nonzero()[0]
        merit = np.zeros(len(pool), np.float32)
        heat = self.demand.facts[pool[live], demand.HEAT] + 0.3 / len(slots)
        merit[live] = strength[live] * heat**0.3
        own_slot, popular_slot = slot[linked:own], slot[own : own + len(popular)]
        popular_slot = popular_slot[strength[popular_slot] >= 0]
        merit[popular_slot] += _FILL[: len(popular_slot)]
        merit[
            own_slot if len(own_slot) <= _OWN else own_slot[person.views[2].argpartition(-_OWN)[-_OWN:]]
        ] += 1e3 if not len(query.context) else 0
        merit[banned] = 0
        chosen = (merit > 0).nonzero()[0]
        size = max(CANDIDATES, query.count)
        if len(chosen) > size:
            chosen = chosen[merit[chosen].argpartition(-size)[-size:]]
        size = len(chosen)
        product = pool[chosen]
        columns = np.full(len(pool), size)
        columns[chosen] = np.arange(size)

        features = np.zeros((FEATURES, size + 1), np.float32)
        features[ROWS["own"], columns[own_slot]] = person.facts
        ties = self.links.weights(seeds, columns.take(slot[:linked]).reshape(neighbours.shape), size)
        units = seed_views * self.links.unit.take(seeds, 0).T[:, None]
        sums = units @ ties.transpose(2, 0, 1).copy()
        features[ROWS["links"]] = sums.reshape(-1, size + 1)
        features = features[:, :size]
        sums = sums[:, 1, :size]
        features[ROWS["relative links"]] = sums / sums.max(1, keepdims=True, initial=1e-20)
        strength = strength[chosen]
        features[ROWS["strength"]] = strength, strength / strength.max(initial=1e-20)

        taste = views @ self.tastes.take(known, 0)
        if len(query.context) and len(person.product):
            taste[0] = person.views[2] @ self.tastes.take(person.product, 0) / person.views[2].sum()
        tastes = self.tastes.take(product, 0, mode="clip")
        rows = features[ROWS["taste"]]
        rows[:VIEWS] = taste / np.sqrt((taste * taste).sum(1, keepdims=True) + 1e-20) @ tastes.T
        rows[VIEWS] = rows[1] / np.sqrt(np.vecdot(tastes, tastes) + 1e-20)
        about = self.descriptions
        features[ROWS["words"]] = (
            seed_views @ about.words.take(seeds, 0) @ about.words.take(product, 0, mode="clip").T
        )
        same = (
            about.groups.take(seeds, 0).T[:, :, None]
            == about.groups.take(product, 0, mode="clip").T.copy()[:, None]
        )
        features[ROWS["groups"]] = (seed_views @ same.astype(np.float32)).reshape(3 * VIEWS, size)
        price = about.price.take(product, mode="clip")
        features[ROWS["price"]] = price, price - views[2] @ about.price.take(known)
        features[ROWS["demand"]] = self.demand.facts.take(product, 0).T
        features[ROWS["habits"]] = np.array([*person.habits, len(query.context)], np.float32)[:, None]
        return Candidates(product, features, seeds, pull, ties)


_FILL = np.where(np.arange(5000) < _POPULAR, 100, 1e-9 / np.arange(1, 5001)).astype(np.float32)


def by_group(importance: Floats) -> dict[str, float]:
    """The features' shares, summed under names that a shop's owner knows."""
    sources = [_SOURCE_NAMES[source] for source in Source]
    names = {
        "links": [name for name in sources for _ in range(VIEWS)],
        "relative links": sources,
        "strength": "All links between products",
        "taste": "Taste of similar customers",
        "words": _SOURCE_NAMES[Source.TEXT],
        "groups": "Brand and category",
        "price": "Price",
        "own": "The customer's own history with the product",
        "demand": [name for name, size in demand.FACTS.items() for _ in range(size)],
        "habits": "How the customer shops",
    }
    named = np.empty(FEATURES, object)
    for block, rows in ROWS.items():
        named[rows] = names[block]
    shares = {name: round(float(importance[named == name].sum()), 3) for name in named}
    return dict(sorted(shares.items(), key=lambda entry: -entry[1]))


_SOURCE_NAMES = {
    Source.ORDERS: "Bought together",
    Source.RECENT_ORDERS: "Bought together",
    Source.CUSTOMERS: "Chosen by the same customers",
    Source.REGRESSION: "Chosen by the same customers",
    Source.NEXT: "What follows what",
    Source.PREVIOUS: "What follows what",
    Source.TWO_STEPS: "What follows what",
    Source.TEXT: "Similar words",
}
