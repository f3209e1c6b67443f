"""Finds out why a list lacks a product, by putting that one product through the stages."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from recommender.engine.terms import Reason
from recommender.models import Fee, Rule
from recommender.serving.allocate import ListBuilder
from recommender.serving.cards import Card, CardList
from recommender.serving.request import ListRequest
from recommender.serving.retrieve import Retriever, rank_together, unscored
from recommender.serving.rules import filter_of
from recommender.serving.stock import Stock

SEARCH_DEPTH = 300


class Cause(Enum):
    """In the order in which they are tried."""

    IS_CONTEXT = auto()  # the page's product, or one in the cart
    FEE = auto()
    UNAVAILABLE = auto()
    ON_PAGE = auto()  # the page lists it itself, or the tag excludes it
    FILTERED = auto()  # by the tag's `category` or `where`
    RULE = auto()
    HISTORY = auto()
    OTHER_LIST = auto()
    RANKED_LOW = auto()
    NOT_SUGGESTED = auto()


@dataclass(frozen=True)
class Absence:
    cause: Cause
    rule: Rule | None = None
    other_list: CardList | None = None
    rank: int = 0  # from 1


def why_absent(key: str, card_list: CardList, page: list[CardList], shown: set[str]) -> Absence:
    """Returns the first thing that keeps a product out of one of a page's lists."""
    request = card_list.request
    stock = Stock(request.shopper.http_request)
    stock.load([key])
    card = Card(unscored([key], Reason.CATALOGUE)[0], stock)
    cause = _cause_outside_rules(card, request, page, shown)
    if cause is not None:
        return Absence(cause)

    builder = ListBuilder(request, stock)
    rule = _rule_against(card, builder, card_list)
    if rule is not None:
        return Absence(Cause.RULE, rule)
    if key in builder.filter.excluded_by_history([key]):
        return Absence(Cause.HISTORY)

    # Another list matters only if this one had a use for the product.
    rank = _rank_of(key, builder)
    if rank or key in builder.rules.pin_candidates:
        for other in page:
            if key in other.keys:
                return Absence(Cause.OTHER_LIST, other_list=other)
    return Absence(Cause.RANKED_LOW, rank=rank) if rank else Absence(Cause.NOT_SUGGESTED)


def _cause_outside_rules(
    card: Card, request: ListRequest, page: list[CardList], shown: set[str]
) -> Cause | None:
    """Returns what the page, the catalogue or the tag has against a product."""
    key = card.key
    if key == request.shopper.page_product or any(key in other.request.context for other in page):
        return Cause.IS_CONTEXT
    if card.product is None:
        fees = Fee.keys()
        return Cause.FEE if key in fees else Cause.UNAVAILABLE
    if key in shown or key in request.exclude:
        return Cause.ON_PAGE
    if not request.product_filter.accepts(card.item):
        return Cause.FILTERED
    return None


def _rule_against(card: Card, builder: ListBuilder, card_list: CardList) -> Rule | None:
    rules = builder.rules
    for rule in rules.filters:
        if not filter_of([rule], builder.request).accepts(card.item):
            return rule
    for removed in card_list.removed:
        if removed.key == card.key:
            return removed.rules[0]
    refusing = rules.refusing_rule(card, [])
    if refusing is not None:
        return refusing
    _kept, buried = rules.reorder([card], [])
    if buried:
        return next(rule for rule in card.rules if rule.action == Rule.Action.BURY)
    return None


def _rank_of(key: str, builder: ListBuilder) -> int:
    """Returns a product's place among the list's own candidates, before any rule moves it, or 0."""
    request = replace(builder.request, product_filter=builder.retriever.request.product_filter)
    retriever = Retriever(request, SEARCH_DEPTH)
    rank_together([retriever])
    keys = [candidate.key for candidate in retriever.ranked]
    return keys.index(key) + 1 if key in keys else 0
