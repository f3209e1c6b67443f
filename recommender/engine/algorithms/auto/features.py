"""What a ranker is told of each candidate. Training and serving both come here."""

from itertools import accumulate, chain

import numpy as np

from recommender.engine.algorithms.auto.candidates import Candidates
from recommender.engine.algorithms.auto.demand import Fact
from recommender.engine.algorithms.auto.descriptions import GROUPS
from recommender.engine.algorithms.auto.interests import HABITS, LASTING, LATEST, RECENT, VIEWS, Own
from recommender.engine.algorithms.auto.knowledge import Knowledge
from recommender.engine.algorithms.auto.links import Source
from recommender.engine.algorithms.auto.spaces import COMPARED, Space, affinities
from recommender.engine.data import Floats

_WORDS, _TASTE = "Similar words", "Chosen by the same customers"
_SOURCES = [
    {
        Source.ORDERS: "Bought together",
        Source.RECENT_ORDERS: "Bought together",
        Source.CUSTOMERS: _TASTE,
        Source.TEXT: _WORDS,
    }.get(source, "What follows what")
    for source in Source
]
_FACTS = {
    Fact.BRIEF_HEAT: "Recent popularity",
    Fact.BRIEF_TREND: "Rising or falling demand",
    Fact.CUSTOMERS: "All-time popularity",
    Fact.NEWEST_AGE: "Product age",
    Fact.RETURN_RATE: "How often people come back for the product",
    Fact.CONVERSION: "Ratings, conversion and quantities",
}

# The blocks of features, with each feature under a name that a shop's owner knows.
_BLOCKS = {
    "links": [name for name in _SOURCES for _ in range(VIEWS)],
    "relative links": _SOURCES,
    "strength": ["All links between products"] * 4,
    "affinity": [_TASTE if mine is Space.TASTE else _WORDS for mine, _ in COMPARED for _ in range(VIEWS)],
    "vector lengths": [_TASTE] * len(Space),
    "groups": ["Brand and category"] * GROUPS * VIEWS,
    "price": ["Price"] * 2,
    "own": ["The customer's own history with the product"] * len(Own),
    "demand": [_FACTS[max(first for first in _FACTS if first <= fact)] for fact in Fact],
    "query": ["How the customer shops"] * (HABITS + 3),
}
_NAMES = list(chain.from_iterable(_BLOCKS.values()))
_ENDS = accumulate(map(len, _BLOCKS.values()))
ROWS = {
    block: slice(end - len(names), end) for (block, names), end in zip(_BLOCKS.items(), _ENDS, strict=True)
}
_FAME, _UNKNOWN = np.array([Fact.CUSTOMERS, Fact.HEAT]), np.array([1, 1e-6], np.float32)


def features_of(found: Candidates, knowledge: Knowledge) -> Floats:
    """By feature and candidate."""
    product, seeds, size = found.product, found.seeds, len(found.product)
    features = np.zeros((len(_NAMES), size + 1), np.float32)
    features[ROWS["own"], found.own] = found.person.facts
    links = seeds.views * knowledge.links.unit.take(seeds.product, 0).T[:, None] @ found.ties
    features[ROWS["links"]] = links.reshape(-1, size + 1)
    features, recent = features[:, :size], links[:, RECENT, :size]
    features[ROWS["relative links"]] = recent / recent.max(1, keepdims=True, initial=1e-20)
    features[ROWS["strength"]] = (
        found.strength / found.strength.max(initial=1e-20),
        found.strength,
        found.closeness.max(0),
        np.sign(found.closeness).sum(0),
    )
    vectors = knowledge.vectors.take(product, 0, mode="clip")
    features[ROWS["affinity"]] = affinities(_profile(found, knowledge), vectors)
    features[ROWS["vector lengths"]] = np.vecdot(vectors, vectors).T

    groups, prices = knowledge.descriptions.groups, knowledge.descriptions.price
    same = groups.take(seeds.product, 1)[:, :, None] == groups.take(product, 1, mode="clip")[:, None]
    features[ROWS["groups"]] = (seeds.views @ same.astype(np.float32)).reshape(GROUPS * VIEWS, size)
    price = prices.take(product, mode="clip")
    features[ROWS["price"]] = price, price - found.start.views[LASTING] @ prices.take(found.start.product)

    facts = knowledge.demand.facts
    features[ROWS["demand"]] = facts.take(product, 0).T
    fame = seeds.views[RECENT] @ np.log(facts.take(seeds.product, 0).take(_FAME, 1) + _UNKNOWN)
    features[ROWS["query"]].T[:] = [*found.person.habits, len(found.query.context), *fame.tolist()]
    return features


def by_group(importance: Floats) -> dict[str, float]:
    """The features' shares, summed by name, the largest first."""
    shares = dict.fromkeys(_NAMES, 0.0)
    for name, share in zip(_NAMES, importance.tolist(), strict=True):
        shares[name] += share
    return {name: round(share, 3) for name, share in sorted(shares.items(), key=lambda entry: -entry[1])}


def _profile(found: Candidates, knowledge: Knowledge) -> Floats:
    """The start's vectors by view. A context has no latest product: the person's taste stands there."""
    vectors, person = knowledge.vectors.reshape(len(knowledge.vectors), -1), found.person
    profile = found.start.views @ vectors.take(found.start.product, 0)
    if len(found.query.context) and len(person.product):
        profile[LATEST] = person.views[LASTING] @ vectors.take(person.product, 0)
    return profile
