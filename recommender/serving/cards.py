"""What the pipeline produces: a list of cards, each of which shows one product."""

from dataclasses import dataclass, field
from typing import Any

from recommender.catalog import Item
from recommender.engine.terms import Suggestion
from recommender.identity import click_tokens
from recommender.models import Fallback, Impression, Rule
from recommender.serving.request import ListRequest
from recommender.serving.stock import Stock


@dataclass(slots=True, eq=False)
class Card:
    """A suggestion together with the shop's live product."""

    suggestion: Suggestion
    stock: Stock
    is_filler: bool = False  # it comes from a fallback
    score: float = 0.0
    reason: str = ""
    rules: tuple[Rule, ...] = ()  # those that moved or removed it

    @property
    def key(self) -> str:
        return self.suggestion.key

    @property
    def product(self) -> Any:
        """The shop's own instance, or None if it may not be shown."""
        return self.stock.product(self.suggestion.key)

    @property
    def item(self) -> Item:
        return self.stock.item(self.suggestion.key)


@dataclass(eq=False)
class CardList:
    request: ListRequest
    algorithm: str = ""  # the one that really served
    fallback: str = Fallback.NONE.value
    cards: list[Card] = field(default_factory=list)
    removed: list[Card] = field(default_factory=list)  # by the rule that each of them holds
    teams: str = ""  # of an interleaved list, as in `Interleaving.teams`
    impression: Impression | None = None  # None unless the list was recorded

    @property
    def keys(self) -> list[str]:
        return [card.key for card in self.cards]

    @property
    def is_full(self) -> bool:
        return len(self.cards) >= self.request.count

    def token(self, position: int) -> str:
        """Returns the token that reports a click on a card, or "" if the list was not recorded."""
        if self.impression is None:
            return ""
        return click_tokens.token(self.impression.pk, position)
