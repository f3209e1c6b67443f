"""Makes lists. Every interface comes through here, and nothing here is recorded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import connections

from recommender.core.db import savepoint
from recommender.serving.asks import Ask
from recommender.serving.cards import CardList
from recommender.serving.drafts import Draft
from recommender.serving.shoppers import Shopper
from recommender.serving.stock import Stock


def make_lists(asks: Sequence[Ask], shopper: Shopper, shown: Iterable[str] = ()) -> list[CardList]:
    """The lists of one page. None holds a product of another, of any context, or of `shown`."""
    stock, drafts = Stock(shopper.request), []
    taken = {shopper.page, *shown, *(key for ask in asks for key in ask.context)}
    with savepoint(connections[stock.catalog.queryset.db]):
        rivals = min(len(taken) - 1, 30)
        for ask in sorted(asks, key=_turn):
            drafts.append(Draft(ask, shopper, stock, rivals))
            rivals += ask.count
        _prepare(drafts, stock)
        made = {draft.ask: draft.fill(taken) for draft in drafts}
    return [made[ask] for ask in asks]


def make_each(wishes: Iterable[tuple[Ask, Shopper]]) -> list[CardList]:
    """Lists that have nothing to do with each other, as for an export, at less cost than one by one."""
    stock = Stock(None)
    drafts = [Draft(ask, shopper, stock) for ask, shopper in wishes]
    _prepare(drafts, stock)
    return [draft.fill(set(draft.ask.context)) for draft in drafts]


def _turn(ask: Ask) -> tuple[bool, bool]:
    """The lists with the fewest products to choose from choose first."""
    return not ask.purpose.is_own_history, not ask.purpose.needs_products


def _prepare(drafts: list[Draft], stock: Stock) -> None:
    """Asks each model once, and then the shop's database once, for all the lists."""
    by_model: dict[object, list[Draft]] = defaultdict(list)
    for draft in drafts:
        by_model[draft.source.loaded].append(draft)
    for group in by_model.values():
        source = group[0].source
        for draft, suggestions in zip(group, source.suggest([draft.wish for draft in group]), strict=True):
            draft.receive(suggestions, source)
    stock.check(key for draft in drafts for key in draft.wanted_keys())
