"""Runs the stages that make a list. Every interface comes through here.

    request → history → retrieve → rank → filter → rules → allocate → render → record

Each stage is the module of that name, except that rank is `ranking`. Retrieve to rules are lazy: `allocate`
draws one batch of candidates after another through them, until a list is full.
"""

from collections.abc import Iterable, Sequence

from recommender.experiments.assignment import Assignment
from recommender.serving import arms
from recommender.serving.allocate import (
    ListBuilder,
    allocate,
    claimed_by_rules,
    load_first_candidates,
    plan_page,
)
from recommender.serving.cards import CardList
from recommender.serving.record import record_enrolments, record_lists
from recommender.serving.render import finish_cards
from recommender.serving.request import ListRequest
from recommender.serving.retrieve import rank_together
from recommender.serving.stock import Stock, catalog_savepoint
from recommender.serving.usage import note_use


def serve_page(requests: Sequence[ListRequest], shown: Iterable[str] = ()) -> list[CardList]:
    """Makes and records one shopper's lists, under the running A/B tests.

    A list is empty if its placement is switched off, or the shopper's arm has no widget.
    """
    note_use(request.placement for request in requests)
    enabled = [request for request in requests if request.is_enabled]
    assignments = arms.assignments_for(enabled)
    # Before any scoring, so that an arm whose lists fail or are empty enrols the same people.
    record_enrolments(assignments.values())

    lists = make_page(requests, assignments, shown)
    record_lists(lists, assignments)
    return [lists[request] for request in requests]


def make_page(
    requests: Sequence[ListRequest], assignments: dict[ListRequest, Assignment], shown: Iterable[str] = ()
) -> dict[ListRequest, CardList]:
    """Makes the lists that a shopper in these arms gets, and records nothing. Preview shows them too."""
    in_arms = {}
    for request in requests:
        if request.is_enabled:
            in_arms[request] = arms.requests_in_arm(request, assignments.get(request))
    lists = {request: CardList(request) for request in requests}
    return lists | _make_in_arms(in_arms, shown)


def make_unrecorded_list(request: ListRequest) -> CardList:
    """Makes one list. It follows an A/B test that the shopper is already in, and enrols nobody."""
    note_use([request.placement])
    if request.is_enabled:
        assignment = arms.assignments_for([request]).get(request)
        in_arm = arms.unrecorded_request(request, assignment)
        if in_arm is not None:
            return make_lists([in_arm])[0]
    return CardList(request)


def make_lists(requests: Sequence[ListRequest], shown: Iterable[str] = ()) -> list[CardList]:
    """Makes the lists of one shopper's page, regardless of switches and tests, and records nothing.

    No list holds a product of another, of any request's context, or of `shown`.
    """
    if not requests:
        return []
    shopper = requests[0].shopper
    taken = {shopper.page_product, *shown}
    for request in requests:
        taken.update(request.context)

    stock = Stock(shopper.http_request)
    with catalog_savepoint():
        builders = plan_page(requests, stock, taken)
        rank_together(builder.retriever for builder in builders)
        allocate(builders, taken)
        for builder in builders:
            finish_cards(builder.result, builder.rules)
    return [builder.result for builder in builders]


def make_independent_lists(requests: Iterable[ListRequest]) -> list[CardList]:
    """Makes lists that share no page, as for an export, at less cost than one by one."""
    stock = Stock(None)
    builders = [ListBuilder(request, stock) for request in requests]
    rank_together(builder.retriever for builder in builders)
    load_first_candidates(builders)
    for builder in builders:
        allocate([builder], set(builder.request.context))
        finish_cards(builder.result, builder.rules)
    return [builder.result for builder in builders]


def _make_in_arms(
    in_arms: dict[ListRequest, list[ListRequest]], shown: Iterable[str]
) -> dict[ListRequest, CardList]:
    """Makes a page's lists, given what each request has become in the shopper's arm."""
    taken = set(shown)
    plain = {}
    interleaved = {}
    for request, variants in in_arms.items():
        if len(variants) == 1:
            plain[request] = variants[0]
            continue
        # A cart's products stay out of the page's other lists even if the cart's own widget is withheld.
        taken.update(request.context)
        if variants:
            interleaved[request] = variants

    # Interleaved lists come last, so that both arms choose from the same products.
    held_back = set(taken)
    for request in interleaved:
        held_back |= claimed_by_rules(request)
    lists = dict(zip(plain, make_lists(list(plain.values()), held_back), strict=True))
    for request, (first, second) in interleaved.items():
        for earlier in lists.values():
            taken.update(earlier.request.context, earlier.keys)
        lists[request] = arms.interleave(make_lists([first], taken)[0], make_lists([second], taken)[0])
    return lists
