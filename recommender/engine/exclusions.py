"""Which of a person's own products a list must not offer them.

The engine applies this to arrays of positions and serving to keys, so it loads no numpy.
"""

from typing import Any

from recommender.engine.terms import NEUTRAL_RATING, Kind, Purpose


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
