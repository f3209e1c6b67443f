"""Applies the owner's rules to a listing.

No product is loaded, so brands, categories and attributes come from our copy of the catalogue. A listing
keeps all its products. Those that a rule would leave out go to the end, and limits on price or number do
not apply.
"""

from collections.abc import Collection, Sequence

from recommender.core import config_cache
from recommender.core.db import batched, db_timeout
from recommender.engine.filters import Between, ProductFilter, numbers_of
from recommender.models import Rule, StoredProduct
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
        listed = set(keys)
        boosted = self._moved_by(Action.BOOST, listed)
        buried = self._moved_by(Action.BURY, listed)
        blocked = self._moved_by(Action.BLOCK, listed)
        if self.only:
            blocked |= listed - _passing(self.only, listed)
        for rule in self.favours:
            ranks = dict(zip(keys, favoured_ranks(rule, _numbers(rule.attribute, keys)), strict=True))
            keys = sorted(keys, key=ranks.__getitem__)
        pinned = self._pinned([key for key in keys if key not in blocked])

        places: dict[str, tuple[bool, bool, float]] = {}
        unpinned = [key for key in keys if key not in pinned]
        for rank, key in enumerate(unpinned, 1):
            places[key] = (key in blocked, key in buried, boosted_rank(rank) if key in boosted else rank)
        return [*pinned, *sorted(places, key=places.__getitem__)]

    def naming(self, key: str) -> tuple[Rule, ...]:
        """Returns the rules that are about a product."""
        return tuple(rule for rule in (*self.pins, *self.movers) if _matching(rule, [key]))

    def _moved_by(self, action: str, keys: set[str]) -> set[str]:
        moved: set[str] = set()
        for rule in self.movers:
            if rule.action == action:
                moved |= _matching(rule, keys)
        return moved

    def _pinned(self, keys: list[str]) -> list[str]:
        """Gives each pin the first key that it matches."""
        pinned: list[str] = []
        for rule in self.pins:
            matching = _matching(rule, keys)
            for key in keys:
                if key in matching and key not in pinned:
                    pinned.append(key)
                    break
        return pinned


def _matching(rule: Rule, keys: Collection[str]) -> set[str]:
    """Returns those of the keys that a rule is about."""
    if rule.product:
        keys = [rule.product] if rule.product in keys else []
    return _passing(rule.target, keys) if rule.target else set(keys)


def _passing(product_filter: ProductFilter, keys: Collection[str]) -> set[str]:
    passes = _known_verdicts(product_filter)
    for batch in batched(key for key in keys if key not in passes):
        found = {product.key for product in _stored_products(product_filter, batch)}
        passes.update({key: key in found for key in batch})
    return {key for key in keys if passes[key]}


def _numbers(attribute: str, keys: Sequence[str]) -> list[float | None]:
    """Returns each product's highest number for an attribute, or None if it has none."""
    numbers = _known_numbers(attribute)
    for batch in batched(key for key in keys if key not in numbers):
        products = _stored_products(ProductFilter((Between(attribute),)), batch)
        found = {product.key: max(numbers_of(product, attribute)) for product in products}
        numbers.update({key: found.get(key) for key in batch})
    return [numbers[key] for key in keys]


def _stored_products(product_filter: ProductFilter, keys: Sequence[str]) -> list[StoredProduct]:
    with db_timeout():
        return StoredProduct.matching(product_filter, len(keys), among=keys)


# These two are filled on demand, so that a rule's cost follows the listing's size and not the catalogue's.


@config_cache.memoize(100)
def _known_verdicts(product_filter: ProductFilter) -> dict[str, bool]:
    return {}


@config_cache.memoize(10)
def _known_numbers(attribute: str) -> dict[str, float | None]:
    return {}
