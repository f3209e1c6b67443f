"""The words that the engine and the app share. Importing this loads no numpy."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

HOUR = 3600.0
DAY = 24 * HOUR
NEUTRAL_RATING = 3.0  # on the engine's scale, from 1 to 5
LONGEST_HISTORY = 1000  # a person's newest events, from which their list is made
SEVERAL = 3  # customers behind a claim; fewer are a coincidence, and may be somebody's secret
POPULAR_WITHIN = 30 * DAY  # "Popular right now" needs several customers in this time,
SELLING_WITHIN = 14 * DAY  # and one of them in this
DEFAULT_DIVERSITY = 0.2
SIMILAR_DIVERSITY = 0.6  # the products most like one are its other colours


class Kind(IntEnum):
    """What a person did with a product. The numbers are stored."""

    VIEW = 0
    WISHLIST = 1
    CART = 2
    PURCHASE = 3
    RATING = 4


class Route(IntEnum):
    """How a product's page was reached. The numbers are stored."""

    UNKNOWN = 0
    BROWSING = 1
    SEARCH = 2
    DIRECT = 3
    WIDGET = 4


class Purpose(StrEnum):
    """The question that a list answers."""

    FOR_YOU = "for-you"
    DISCOVER = "discover"
    SIMILAR = "similar"
    COMPLEMENTS = "complements"
    BUY_AGAIN = "buy-again"
    TRENDING = "trending"
    RECENTLY_VIEWED = "recently-viewed"
    NEW_ARRIVALS = "new-arrivals"

    @property
    def needs_products(self) -> bool:
        """Whether the list is about given products, more than about the person."""
        return self in (Purpose.SIMILAR, Purpose.COMPLEMENTS)

    @property
    def is_own_history(self) -> bool:
        """Whether the list holds only products that the person knows, and so is never filled up."""
        return self in (Purpose.BUY_AGAIN, Purpose.RECENTLY_VIEWED)


class Reason(IntEnum):
    """Why a product is in a list. Where a reason names a product, that is `Scores.because`."""

    TRENDING = 0
    OWN = 1  # the person has an event with this very product
    FOLLOWS = 2  # goes with `because`, a product of the history or the context
    ALIKE = 3  # resembles `because` in words or category
    TOGETHER = 4  # is bought in one order with `because`
    NEW = 5
    CATALOGUE = 6  # only fills the list
    TASTE = 7  # liked by people with a similar taste
    CO_BUYERS = 8  # bought by people who bought `because`
    BRAND_TASTE = 9  # liked by people who favour the same brands or categories
    LIKELY = 10  # made more probable by the history, most of all by `because`
    SEGMENT = 11  # expected to please the person's segment
    PICKED = 12  # chosen by the shop


class Suggestion(NamedTuple):
    """A product that a model offers, by its key."""

    key: str
    score: float
    reason: Reason
    because: str = ""


class Need(StrEnum):
    """Data without which an algorithm cannot learn. The value ends the sentence "It needs …"."""

    EVENTS = "views, purchases or ratings"
    PURCHASES = "purchases"
    OUTCOMES = "purchases or ratings"
    CO_OCCURRENCE = "customers with an interest in two or more products"
    TEXT = "product names or descriptions"
    GROUPS = "product brands or categories"
