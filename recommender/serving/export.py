"""Lists for many customers or products at once, for e-mail campaigns and feeds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from recommender.core.db import batched
from recommender.core.products import by_reference, parent_key, reference_of
from recommender.experiments.assignment import Assignment, assignments_in
from recommender.experiments.running import active_experiment
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Event, Rating
from recommender.serving.arms import unrecorded_ask
from recommender.serving.asks import Ask
from recommender.serving.forks import map_in_processes
from recommender.serving.lists import make_each
from recommender.serving.shoppers import Shopper

COLUMNS = ("for", "rank", "product_id", "score", "reason")

Line = tuple[str, int, str, float, str]
Batch = dict[str, tuple[Ask, Shopper]]  # by the customer or product that each list is for

_BATCH = 200


def every_customer() -> list[str]:
    people = Event.objects.values_list("person", flat=True).union(Rating.objects.values_list("person"))
    return sorted(person for person in people if person and not person.startswith(VISITOR_PREFIX))


def customer_lines(
    ask: Ask, customers: Iterable[str], recruits: list[Assignment] | None = None
) -> Iterator[Line]:
    """Someone in a test gets their arm's list, if it has one, unless the ask names a recipe of its own.

    With `recruits`, so does everyone else, and their seats are added to it for the caller to save.
    """
    return _lines(_customer_batches(ask, customers, recruits))


def product_lines(ask: Ask, references: Iterable[str]) -> Iterator[Line]:
    return _lines(_product_batches(ask, references))


def _customer_batches(
    ask: Ask, customers: Iterable[str], recruits: list[Assignment] | None
) -> Iterator[Batch]:
    trial = None if ask.recipe else active_experiment(ask.placement.slug)
    for batch in batched(customers, _BATCH):
        shoppers = {customer: Shopper.of(None, customer) for customer in batch}
        seats = assignments_in(trial, [one.person for one in shoppers.values()]) if trial else {}
        if recruits is not None:
            recruits += [seat for seat in seats.values() if seat.is_new]
        asks = {name: unrecorded_ask(ask, seats.get(name), enrols=recruits is not None) for name in batch}
        yield {name: (own, shoppers[name]) for name, own in asks.items() if own}


def _product_batches(ask: Ask, references: Iterable[str]) -> Iterator[Batch]:
    for batch in batched(references, _BATCH):
        contexts = {name: (parent_key(product),) for name, product in by_reference(batch).items()}
        yield {name: (replace(ask, context=context), Shopper()) for name, context in contexts.items()}


def _lines(batches: Iterator[Batch]) -> Iterator[Line]:
    return chain.from_iterable(map_in_processes(_lines_of, batches))


def _lines_of(batch: Batch) -> list[Line]:
    return [
        (name, rank, reference_of(card.product), round(card.score, 6), card.reason)
        for name, made in zip(batch, make_each(batch.values()), strict=True)
        for rank, card in enumerate(made.cards, 1)
    ]
