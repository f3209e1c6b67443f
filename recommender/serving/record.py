"""Stage 9, record: notes what a person was shown. The outbox writes it once the view is done."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial

from django.db.models import Model
from django.utils import timezone

from recommender.core import config_cache
from recommender.experiments.assignment import Assignment, new_enrolments, note_fallback
from recommender.identity import click_tokens
from recommender.models import Fallback, Impression, Interleaving
from recommender.serving.cards import CardList
from recommender.serving.request import ListRequest
from recommender.tracking import outbox


def record_enrolments(assignments: Iterable[Assignment]) -> None:
    distinct = set(assignments)
    if distinct:
        outbox.post(partial(new_enrolments, distinct))


def record_lists(
    lists: Mapping[ListRequest, CardList], assignments: Mapping[ListRequest, Assignment]
) -> None:
    """Gives each list its impression, unless it is empty or the person is not tracked."""
    # With one time for the page, PostgreSQL keeps one entry for all its lists in each index on time.
    now = timezone.now()
    rows: list[Model] = []
    for card_list in lists.values():
        if card_list.cards and _is_tracked(card_list.request):
            card_list.impression = _impression(card_list, now)
            rows.append(card_list.impression)

    for request, assignment in assignments.items():
        card_list = lists[request]
        record_fallback(assignment, card_list.fallback)
        if card_list.teams and card_list.impression:
            experiment = assignment.active.experiment
            rows.append(
                Interleaving(impression=card_list.impression.pk, experiment=experiment, teams=card_list.teams)
            )
    if rows:
        outbox.post(lambda: rows)


def record_listing(request: ListRequest, keys: list[str], algorithm: str, fallback: str) -> Impression | None:
    """Returns the impression of one page of a listing, or None if the person is not tracked."""
    if not _is_tracked(request):
        return None
    impression = Impression(
        person=request.shopper.person,
        placement=request.placement.slug,
        algorithm=algorithm,
        products=keys,
        filled=len(keys) if fallback else 0,
        fallback=fallback,
        seen=True,  # it is the page's main content, and no script reports on it
    )
    outbox.post(lambda: [impression])
    return impression


def record_exported_lists(lists: Iterable[CardList]) -> None:
    """Gives each list an impression, so that its links count clicks. An objector's list gets none."""
    now = timezone.now()
    rows = []
    for card_list in lists:
        shopper = card_list.request.shopper
        objects = bool(shopper.customer) and not shopper.person
        if card_list.cards and not objects and config_cache.preferences().tracking_on:
            card_list.impression = _impression(card_list, now)
            if not shopper.history.product:
                # An old file of keys must not bring an erased person's key back.
                card_list.impression.person = ""
            rows.append(card_list.impression)
    outbox.post(lambda: rows)


def record_links(impressions: Sequence[Impression]) -> list[str]:
    """Records lists of one product each, and returns their tokens. These are empty while tracking is off."""
    if not config_cache.preferences().tracking_on:
        return [""] * len(impressions)
    outbox.post(lambda: impressions)
    return [click_tokens.token(impression.pk, 0) for impression in impressions]


def record_fallback(assignment: Assignment, fallback: str) -> None:
    """Notes it on the enrolment if the arm's model did not answer."""
    lacked_model = fallback not in (Fallback.NONE, Fallback.SHORT)
    if lacked_model and not assignment.enrolment.met_fallback:
        outbox.post(partial(note_fallback, assignment.enrolment))


def _is_tracked(request: ListRequest) -> bool:
    shopper = request.shopper
    return (bool(shopper.person) or shopper.is_mailed_guest) and config_cache.preferences().tracking_on


def _impression(card_list: CardList, time: datetime) -> Impression:
    return Impression(
        person=card_list.request.shopper.person,
        placement=card_list.request.placement.slug,
        algorithm=card_list.algorithm,
        products=card_list.keys,
        filled=sum(card.is_filler for card in card_list.cards),
        fallback=card_list.fallback,
        time=time,
    )
