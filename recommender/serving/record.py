"""Stage 9, record: notes what a person was shown. The outbox writes it once the view is done."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from recommender.core import config_cache
from recommender.experiments.assignment import Assignment, new_enrolments, note_fallback
from recommender.identity import click_tokens
from recommender.models import Fallback, Impression, Interleaving
from recommender.serving.cards import CardList
from recommender.serving.request import ListRequest
from recommender.tracking import outbox
from recommender.tracking.impressions import record_impressions


def record_enrolments(assignments: Iterable[Assignment]) -> None:
    distinct = set(assignments)
    if distinct:
        outbox.post(partial(new_enrolments, distinct))


def record_lists(
    lists: Mapping[ListRequest, CardList], assignments: Mapping[ListRequest, Assignment]
) -> None:
    """Gives each list its impression, unless it is empty or the person is not tracked."""
    tracked = {}
    for card_list in lists.values():
        if card_list.cards and _is_tracked(card_list.request):
            tracked[card_list] = _list_impression(card_list)
    _record_card_lists(tracked)

    interleavings = []
    for request, assignment in assignments.items():
        card_list = lists[request]
        record_fallback(assignment, card_list.fallback)
        if card_list.teams and card_list.impression:
            experiment = assignment.active.experiment
            interleavings.append(
                Interleaving(impression=card_list.impression.id, experiment=experiment, teams=card_list.teams)
            )
    if interleavings:
        outbox.post(lambda: interleavings)


def record_listing(request: ListRequest, keys: list[str], algorithm: str, fallback: str) -> Impression | None:
    """Returns the impression of one page of a listing, or None if the person is not tracked."""
    if not _is_tracked(request):
        return None
    impression = _impression(request, keys, algorithm, fallback, filled=len(keys) if fallback else 0)
    impression.seen = True  # it is the page's main content, and no script reports on it
    return record_impressions([impression])[0]


def record_exported_lists(lists: Iterable[CardList]) -> None:
    """Gives each list an impression, so that its links count clicks. An objector's list gets none."""
    tracked = {}
    for card_list in lists:
        shopper = card_list.request.shopper
        objects = bool(shopper.customer) and not shopper.person
        if card_list.cards and not objects and config_cache.preferences().tracking_on:
            tracked[card_list] = _list_impression(card_list)
            if not shopper.history.product:
                # An old file of keys must not bring an erased person's key back.
                tracked[card_list].person = ""
    _record_card_lists(tracked)


def record_links(impressions: Sequence[Impression]) -> list[str]:
    """Records lists of one product each, and returns their tokens. These are empty while tracking is off."""
    if not config_cache.preferences().tracking_on:
        return [""] * len(impressions)
    return [click_tokens.token(impression.id, 0) for impression in record_impressions(impressions)]


def record_fallback(assignment: Assignment, fallback: str) -> None:
    """Notes it on the enrolment if the arm's model did not answer."""
    lacked_model = fallback not in (Fallback.NONE, Fallback.SHORT)
    if lacked_model and not assignment.enrolment.met_fallback:
        outbox.post(partial(note_fallback, assignment.enrolment))


def _is_tracked(request: ListRequest) -> bool:
    shopper = request.shopper
    return (bool(shopper.person) or shopper.is_mailed_guest) and config_cache.preferences().tracking_on


def _record_card_lists(impressions: Mapping[CardList, Impression]) -> None:
    for card_list, recorded in zip(impressions, record_impressions(impressions.values()), strict=True):
        card_list.impression = recorded


def _list_impression(card_list: CardList) -> Impression:
    filled = sum(card.is_filler for card in card_list.cards)
    return _impression(card_list.request, card_list.keys, card_list.algorithm, card_list.fallback, filled)


def _impression(
    request: ListRequest, keys: list[str], algorithm: str, fallback: str, filled: int
) -> Impression:
    return Impression(
        person=request.shopper.person,
        placement=request.placement.slug,
        algorithm=algorithm,
        products=keys,
        filled=filled,
        fallback=fallback,
    )
