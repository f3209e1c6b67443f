"""Lists for many customers or products at once, for e-mail campaigns and feeds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from recommender.core.db import batched
from recommender.core.products import by_reference, parent_key, reference_of
from recommender.experiments.assignment import Assignment, assignments_in
from recommender.experiments.running import active_experiment
from recommender.identity.addresses import mailing_addresses
from recommender.identity.visitors import VISITOR_PREFIX, is_customer_key
from recommender.models import Event, Rating
from recommender.serving.arms import unrecorded_request
from recommender.serving.forks import map_in_processes
from recommender.serving.mailing import Row, price_cells, product_cells
from recommender.serving.pipeline import make_independent_lists
from recommender.serving.prices import price_for
from recommender.serving.record import record_exported_lists
from recommender.serving.request import ListRequest
from recommender.serving.shopper import Shopper

COLUMNS = ("for", "rank", "product_id", "score", "reason")

Batch = dict[str, ListRequest]  # by the customer or product that each list is for

_BATCH_SIZE = 200


def every_customer() -> list[str]:
    events, ratings = (model.objects.exclude(person__startswith=VISITOR_PREFIX) for model in (Event, Rating))
    people = events.values_list("person", flat=True).union(ratings.values_list("person"))
    return sorted(filter(is_customer_key, people))


def customer_lines(
    request: ListRequest,
    customers: Iterable[str],
    new_assignments: list[Assignment] | None = None,
    *,
    with_prices: bool = False,
    base_url: str = "",
) -> Iterator[Row]:
    """Returns the lines of the request's list for each customer.

    Someone in an A/B test gets their arm's list, unless the request names an algorithm of its own. With
    `new_assignments` so does everyone else, and their assignments are added to it for the caller to save.
    With `base_url`, lines have the columns for a mailing tool, and the lists are recorded.
    """
    return _lines(_customer_batches(request, customers, new_assignments), with_prices, base_url)


def product_lines(
    request: ListRequest, references: Iterable[str], *, with_prices: bool = False, base_url: str = ""
) -> Iterator[Row]:
    """Returns the lines of the request's list for each product's page."""
    return _lines(_product_batches(request, references), with_prices, base_url)


def _customer_batches(
    request: ListRequest, customers: Iterable[str], new_assignments: list[Assignment] | None
) -> Iterator[Batch]:
    experiment = None if request.algorithm_config else active_experiment(request.placement.slug)
    for names in batched(customers, _BATCH_SIZE):
        shoppers = {name: Shopper.of(None, name) for name in names}
        assignments = {}
        if experiment:
            assignments = assignments_in(experiment, [shopper.person for shopper in shoppers.values()])
        if new_assignments is not None:
            new_assignments += [assignment for assignment in assignments.values() if assignment.is_new]

        batch = {}
        for name, shopper in shoppers.items():
            personal = replace(request, shopper=shopper)
            in_arm = unrecorded_request(personal, assignments.get(name), enrols=new_assignments is not None)
            if in_arm is not None:
                batch[name] = in_arm
        yield batch


def _product_batches(request: ListRequest, references: Iterable[str]) -> Iterator[Batch]:
    for names in batched(references, _BATCH_SIZE):
        products = by_reference(names)
        yield {name: replace(request, context=(parent_key(product),)) for name, product in products.items()}


def _lines(batches: Iterator[Batch], with_prices: bool, base_url: str) -> Iterator[Row]:
    work = partial(_lines_of, with_prices=with_prices, base_url=base_url)
    return chain.from_iterable(map_in_processes(work, batches))


def _lines_of(batch: Batch, with_prices: bool, base_url: str) -> list[Row]:
    lists = make_independent_lists(batch.values())
    addresses = {}
    if base_url:
        record_exported_lists(lists)
        addresses = mailing_addresses(name for name, request in batch.items() if request.shopper.customer)

    lines: list[Row] = []
    for name, card_list in zip(batch, lists, strict=True):
        for position, card in enumerate(card_list.cards):
            cells = name, position + 1, reference_of(card.product), round(card.score, 6), card.reason
            line: dict[str, object] = dict(zip(COLUMNS, cells, strict=True))
            if base_url:
                price = price_for(card, card_list.request.shopper)
                line["email"] = addresses.get(name)
                line.update(product_cells(card.item, price, card_list.token(position), base_url))
            elif with_prices:
                line.update(price_cells(price_for(card, card_list.request.shopper)))
            lines.append(line)
    return lines
