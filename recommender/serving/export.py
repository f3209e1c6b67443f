"""Lists for many customers or products at once, for e-mail campaigns and feeds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from recommender.experiments.assignment import Seat, seats_in
from recommender.experiments.running import trial_of
from recommender.models import Event, Rating
from recommender.products import batched, by_reference, parent_key, reference_of
from recommender.serving.arms import unrecorded_ask
from recommender.serving.asks import Ask
from recommender.serving.lists import make_each
from recommender.serving.shoppers import Shopper
from recommender.visitors import VISITOR_PREFIX

COLUMNS = ("for", "rank", "product_id", "score", "reason")

Line = tuple[str, int, str, float, str]

_BATCH = 200


def every_customer() -> list[str]:
    people = Event.objects.values_list("person", flat=True).union(Rating.objects.values_list("person"))
    return sorted(person for person in people if person and not person.startswith(VISITOR_PREFIX))


def customer_lines(ask: Ask, customers: Iterable[str], recruits: list[Seat] | None = None) -> Iterator[Line]:
    """Someone in a test gets their arm's list, if it has one, unless the ask names a recipe of its own.

    With `recruits`, so does everyone else, and their seats are added to it for the caller to save.
    """
    trial = None if ask.recipe else trial_of(ask.placement.slug)
    for batch in batched(customers, _BATCH):
        shoppers = {customer: Shopper.of(None, customer) for customer in batch}
        seats = seats_in(trial, [one.person for one in shoppers.values()]) if trial else {}
        if recruits is not None:
            recruits += [seat for seat in seats.values() if seat.is_new]
        asks = {name: unrecorded_ask(ask, seats.get(name), enrols=recruits is not None) for name in batch}
        yield from _lines({name: (own, shoppers[name]) for name, own in asks.items() if own})


def product_lines(ask: Ask, references: Iterable[str]) -> Iterator[Line]:
    for batch in batched(references, _BATCH):
        products = by_reference(batch)
        asks = {name: replace(ask, context=(parent_key(product),)) for name, product in products.items()}
        yield from _lines({name: (one, Shopper()) for name, one in asks.items()})


def _lines(wishes: dict[str, tuple[Ask, Shopper]]) -> Iterator[Line]:
    for name, made in zip(wishes, make_each(wishes.values()), strict=True):
        for rank, card in enumerate(made.cards, 1):
            yield name, rank, reference_of(card.product), round(card.score, 6), card.reason
