"""Applies the owner's rules to a listing.

No product is loaded, so brands and categories come from our copy of the catalogue. A listing keeps all its
products: a block moves them to the end, and limits on price or number do not apply.
"""

from recommender.core import config_cache
from recommender.core.db import db_timeout
from recommender.core.runtime import worker
from recommender.models import Listing, Rule
from recommender.serving.listing.request import MAX_PRODUCTS
from recommender.serving.request import ListRequest
from recommender.serving.rules import Rules, boosted_rank

Action = Rule.Action


class ListingRules:
    def __init__(self, request: ListRequest) -> None:
        rules = Rules(request)
        self.pins = rules.pins
        self.movers = [*rules.movers, *(rule for rule in rules.limits if rule.action == Action.BLOCK)]

    def reorder(self, keys: list[str]) -> list[str]:
        """Returns the same keys: pinned ones first, then by boosted rank, then buried and blocked ones."""
        if not self.pins and not self.movers:
            return keys
        boosted, buried, blocked = map(self._moved_by, (Action.BOOST, Action.BURY, Action.BLOCK))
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
    if not rule.brand and not rule.category:
        return frozenset([rule.product])
    keys = _group_keys(rule.brand, rule.category, config_cache.preferences().revision)
    return keys & {rule.product} if rule.product else keys


@worker.memoize(100)
def _group_keys(brand: str, category: str, revision: object) -> frozenset[str]:
    """Returns the products of a brand, a category or both. Each refresh of a model brings a new revision."""
    with db_timeout():
        return frozenset(Listing.keys_in(brand, category, MAX_PRODUCTS))
