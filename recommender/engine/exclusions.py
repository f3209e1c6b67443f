"""Which of a person's own products a list must not offer them.

The engine applies this to arrays of positions and serving to keys, so it loads no numpy.
"""

from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

from recommender.engine.terms import NEUTRAL_RATING, Kind, Purpose

Key = TypeVar("Key", bound=Hashable)


def is_dislike(rating: Any) -> Any:
    """Whether a rating on the engine's scale, or each in an array, rules its product out."""
    return rating < NEUTRAL_RATING


def excluded_kinds(purpose: Purpose, shop_has_repeats: bool) -> tuple[Kind, ...]:
    """Returns the kinds of event that rule their product out, whether or not the person liked it."""
    if purpose is Purpose.DISCOVER:
        return tuple(Kind)
    if purpose is Purpose.FOR_YOU and not shop_has_repeats:
        return Kind.PURCHASE, Kind.RATING
    return ()


def withdrawn_products(events: Iterable[tuple[Key, int, float]]) -> set[Key]:
    """Returns the products that a person has returned, or taken off their wish list.

    Each event is a product, a `Kind` and a quantity net of refunds, and the oldest comes first.
    A product is not withdrawn if they kept another, as after an exchange, or have since wanted it again.
    """
    withdrawn, kept = set(), set()
    for product, kind, net_quantity in events:
        if kind in (Kind.VIEW, Kind.RATING):
            continue
        if net_quantity <= 0:
            withdrawn.add(product)
        elif kind == Kind.PURCHASE:
            kept.add(product)
        else:
            withdrawn.discard(product)
    return withdrawn - kept
