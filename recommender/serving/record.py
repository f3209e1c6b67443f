"""Stage 9, record: notes what a person was shown. The outbox writes it once the view is done."""

from collections.abc import Iterable, Mapping
from functools import partial

from django.db.models import Model

from recommender.core import config_cache
from recommender.experiments.assignment import Assignment, new_enrolments, note_fallback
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
    rows: list[Model] = []
    for card_list in lists.values():
        if card_list.cards and card_list.request.shopper.person and config_cache.preferences().tracking_on:
            card_list.impression = _impression(card_list)
            rows.append(card_list.impression)

    for request, assignment in assignments.items():
        card_list = lists[request]
        lacked_model = card_list.fallback not in (Fallback.NONE, Fallback.SHORT)
        if lacked_model and not assignment.enrolment.met_fallback:
            outbox.post(partial(note_fallback, assignment.enrolment))
        if card_list.teams and card_list.impression:
            experiment = assignment.active.experiment
            rows.append(
                Interleaving(impression=card_list.impression.pk, experiment=experiment, teams=card_list.teams)
            )
    if rows:
        outbox.post(lambda: rows)


def _impression(card_list: CardList) -> Impression:
    return Impression(
        person=card_list.request.shopper.person,
        placement=card_list.request.placement.slug,
        algorithm=card_list.algorithm,
        products=card_list.keys,
        filled=sum(card.is_filler for card in card_list.cards),
        fallback=card_list.fallback,
    )
