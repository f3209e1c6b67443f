"""A product in a list, and the list."""

from dataclasses import dataclass, field
from typing import Any

from recommender.catalog import Item
from recommender.engine.terms import Reason, Suggestion
from recommender.models import Fallback, Rule
from recommender.serving.asks import Ask
from recommender.serving.stock import Stock


@dataclass(slots=True, eq=False)
class Card:
    suggestion: Suggestion
    stock: Stock
    is_filler: bool = False  # it comes from the fallback
    score: float = 0.0
    reason: str = ""
    rules: tuple[Rule, ...] = ()  # those that moved it

    @property
    def key(self) -> str:
        return self.suggestion.key

    @property
    def product(self) -> Any:
        return self.stock.product(self.suggestion.key)

    @property
    def item(self) -> Item:
        return self.stock.item(self.suggestion.key)

    def mark_picked(self) -> None:
        self.suggestion, self.is_filler = self.suggestion._replace(reason=Reason.PICKED, because=""), False


@dataclass(eq=False)
class CardList:
    ask: Ask
    algorithm: str = ""  # the one that really served
    fallback: str = Fallback.NONE.value
    cards: list[Card] = field(default_factory=list)
    removed: list[Card] = field(default_factory=list)  # by the rule that each of them holds

    @property
    def is_full(self) -> bool:
        return len(self.cards) >= self.ask.count
