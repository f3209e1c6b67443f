"""One list in the making: it takes suggestions from better to worse sources until it is full."""

from collections.abc import Iterator

from recommender.core.algorithm_config import TRENDING
from recommender.engine.terms import Reason, Suggestion
from recommender.models import Fallback
from recommender.serving import fallbacks
from recommender.serving.asks import Ask
from recommender.serving.cards import Card, CardList
from recommender.serving.reasons import explain
from recommender.serving.rules import Rules, is_in_category
from recommender.serving.shoppers import Shopper, Wish
from recommender.serving.sources import Source
from recommender.serving.stock import Stock, spares_for

_SPARE = 4
_RULES_DEPTH = 50
_FULL_DEPTH = 300


class Draft:
    def __init__(self, ask: Ask, shopper: Shopper, stock: Stock, rivals: int = 0) -> None:
        """`rivals` is the number of products that other lists on the page may take first."""
        self.ask, self.shopper, self.stock, self.rules = ask, shopper, stock, Rules(ask)
        self.source = Source.of(ask.recipe_keys if ask.placement.is_learnt else [], shopper)
        needed = ask.count + rivals + (_RULES_DEPTH if self.rules.need_choice else 0)
        self.wish = Wish(ask, shopper, needed + ask.count // 2 + _SPARE)
        self.first = needed + spares_for(ask.count)  # how many suggestions the first round tries
        self.suggestions: list[Suggestion] = []
        self.picks = fallbacks.suggestions(self.rules.picks, Reason.PICKED)

    def receive(self, suggestions: list[Suggestion], source: Source) -> None:
        """Takes the answer to `wish`, for which the caller has asked on behalf of several lists."""
        if source.loaded:
            self.suggestions, self.source = suggestions, source
        elif self.ask.purpose.is_own_history:
            self.suggestions = fallbacks.own_products(self.ask, self.shopper)[: self.wish.depth]

    def wanted_keys(self) -> list[str]:
        """The products that the first round will ask the stock for."""
        return _keys([*self.suggestions[: self.first], *self.picks])

    def fill(self, taken: set[str]) -> CardList:
        """Makes the list from products that are not in `taken`, and adds them to it."""
        made = CardList(self.ask, self.source.algorithm)
        picks, last_resort = self._cards(self.picks, taken, is_filler=False), []
        for suggestions, is_filler in self._rounds():
            cards, buried = self.rules.arrange(self._cards(suggestions, taken, is_filler), picks)
            self._choose(made, cards, taken)
            if made.is_full:
                break
            picks = []
            last_resort += buried
        self._choose(made, last_resort, taken)
        if any(card.is_filler for card in made.cards):
            made.fallback = self.source.trouble or Fallback.SHORT.value
        _level_scores(made.cards)
        explain(made.cards, self.ask, self.shopper, self.rules)
        return made

    def _rounds(self) -> Iterator[tuple[list[Suggestion], bool]]:
        yield self.suggestions[: self.first], False
        yield self.suggestions[self.first :], False
        deeper = self.wish._replace(depth=self.wish.depth + _FULL_DEPTH)
        if len(self.suggestions) >= self.wish.depth:
            yield from ((more, False) for more in self.source.suggest([deeper]))
        if self.ask.purpose.is_own_history:
            if not self.source.loaded:
                yield fallbacks.own_products(self.ask, self.shopper)[self.wish.depth : deeper.depth], False
            return
        trends = Source.of([TRENDING.key], self.shopper)
        if not trends.loaded:
            yield fallbacks.recently_popular(), True
        elif trends.loaded is not self.source.loaded:
            for wish in (self.wish._replace(depth=self.wish.depth + self.ask.count), deeper):
                yield trends.suggest([wish])[0], True
        yield from ((more, True) for more in fallbacks.from_catalog(self.ask, self.stock))

    def _cards(self, suggestions: list[Suggestion], taken: set[str], is_filler: bool) -> list[Card]:
        """For those of the suggestions that this list could show."""
        if not (suggestions := [one for one in suggestions if one.key not in taken]):
            return []
        unwanted = self.shopper.unwanted(self.ask.purpose, [one.key for one in suggestions])
        suggestions = [one for one in suggestions if one.key not in unwanted]
        self.stock.check(_keys(suggestions))
        available = [one for one in suggestions if self.stock.product(one.key) is not None]
        cards, category = [Card(one, self.stock, is_filler) for one in available], self.ask.category
        return [card for card in cards if is_in_category(card, category)] if category else cards

    def _choose(self, made: CardList, cards: list[Card], taken: set[str]) -> None:
        for card in cards:
            if made.is_full:
                return
            if card.key in taken:
                continue
            if not (rule := self.rules.refusal(card, made.cards)):
                made.cards.append(card)
                taken.add(card.key)
            elif all(card.key != removed.key for removed in made.removed):
                card.rules = (rule,)
                made.removed.append(card)


def _level_scores(cards: list[Card]) -> None:
    """Scores come from several sources, and rules move cards, so they are made to fall with the rank."""
    ceiling = max((card.suggestion.score for card in cards), default=0.0)
    for card in cards:
        card.score = ceiling = ceiling if card.rules else min(ceiling, card.suggestion.score)


def _keys(suggestions: list[Suggestion]) -> list[str]:
    """With those of the products that their reasons name."""
    return [one.key for one in suggestions] + [one.because for one in suggestions]
