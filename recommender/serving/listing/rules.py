"""Applies the owner's rules to a listing.

No product is loaded, so brands, categories and attributes come from our copy of the catalogue. A listing
keeps all its products. Those that a rule would leave out go to the end, and limits on price or number do
not apply.
"""

from recommender.core import config_cache
from recommender.core.db import db_timeout
from recommender.engine.filters import Between, ProductFilter, numbers_of
from recommender.models import Rule, StoredProduct
from recommender.serving.listing.request import MAX_PRODUCTS
from recommender.serving.request import ListRequest
from recommender.serving.rules import Rules, boosted_rank, favoured_ranks

Action = Rule.Action


class ListingRules:
    def __init__(self, request: ListRequest) -> None:
        rules = Rules(request)
        self.pins = rules.pins
        self.favours = rules.favours
        self.only = rules.product_filter
        self.movers = [*rules.movers, *(rule for rule in rules.limits if rule.action == Action.BLOCK)]

    def reorder(self, keys: list[str]) -> list[str]:
        """Returns the same keys: pinned ones first, then by boosted rank, then buried and blocked ones."""
        if not (self.pins or self.movers or self.favours or self.only):
            return keys
        boosted, buried, blocked = map(self._moved_by, (Action.BOOST, Action.BURY, Action.BLOCK))
        if self.only:
            blocked |= set(keys) - _group_keys(self.only)
        for rule in self.favours:
            numbers = _numbers(rule.attribute)
            ranks = dict(zip(keys, favoured_ranks(rule, [numbers.get(key) for key in keys]), strict=True))
            keys = sorted(keys, key=ranks.__getitem__)
        pinned = self._pinned([key for key in keys if key not in blocked])

        places: dict[str, tuple[bool, bool, float]] = {}
        unpinned = [key for key in keys if key not in pinned]
        for rank, key in enumerate(unpinned, 1):
            places[key] = (key in blocked, key in buried, boosted_rank(rank) if key in boosted else rank)
        return [*pinned, *sorted(places, key=places.__getitem__)]

    def naming(self, key: str) -> tuple[Rule, ...]:
        """Returns the rules that are about a product."""
        return tuple(rule for rule in (*self.pins, *self.movers) if key in _matching(rule))

    def _moved_by(self, action: str) -> set[str]:
        keys: set[str] = set()
        for rule in self.movers:
            if rule.action == action:
                keys |= _matching(rule)
        return keys

    def _pinned(self, keys: list[str]) -> list[str]:
        """Gives each pin the first key that it matches."""
        pinned: list[str] = []
        for rule in self.pins:
            matching = _matching(rule)
            for key in keys:
                if key in matching and key not in pinned:
                    pinned.append(key)
                    break
        return pinned


def _matching(rule: Rule) -> frozenset[str]:
    """Returns the keys of the products that a rule is about."""
    if not rule.target:
        return frozenset([rule.product])
    keys = _group_keys(rule.target)
    return keys & {rule.product} if rule.product else keys


@config_cache.memoize(100)
def _group_keys(product_filter: ProductFilter) -> frozenset[str]:
    """Returns the products that pass a filter."""
    with db_timeout():
        return frozenset(StoredProduct.keys_matching(product_filter, MAX_PRODUCTS))


@config_cache.memoize(10)
def _numbers(attribute: str) -> dict[str, float]:
    """Returns each product's highest number for an attribute, by key."""
    with db_timeout():
        products = StoredProduct.matching(ProductFilter((Between(attribute),)), MAX_PRODUCTS)
    return {product.key: max(numbers_of(product, attribute)) for product in products}
