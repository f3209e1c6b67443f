"""Lists that a person will see: each is recorded, and its links can report a click."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from django.db.models import Model

from recommender.core import config_cache
from recommender.experiments.assignment import Assignment, new_enrolments, note_fallback
from recommender.identity import click_tokens
from recommender.models import Fallback, Impression, Interleaving
from recommender.serving.arms import asks_in_arm, assignments_for
from recommender.serving.asks import Ask
from recommender.serving.cards import CardList
from recommender.serving.interleaving import MixedList, interleave
from recommender.serving.lists import make_lists
from recommender.serving.shoppers import Shopper
from recommender.tracking import outbox


@dataclass(frozen=True)
class Served:
    made: CardList
    impression: Impression | None  # None where the person is not tracked, or the list is empty

    def token(self, position: int) -> str:
        return click_tokens.token(self.impression.pk, position) if self.impression else ""


def serve(asks: Sequence[Ask], shopper: Shopper, shown: Iterable[str] = ()) -> list[Served]:
    """One for each ask. It is empty if the placement is switched off, or a test's arm has no widget."""
    live_asks = [ask for ask in asks if ask.is_on]
    seats = assignments_for(live_asks, shopper)
    if seats:
        # Before any scoring, so that an arm whose lists fail or are empty enrols the same people.
        outbox.post(partial(new_enrolments, set(seats.values())))
    made = _make({ask: asks_in_arm(ask, seats.get(ask)) for ask in live_asks}, shopper, shown)
    served = {ask: _with_impression(made.get(ask) or CardList(ask), shopper) for ask in asks}
    rows: list[Model] = [one.impression for one in served.values() if one.impression]
    for ask, seat in seats.items():
        rows += _test_rows(served[ask], seat)
    if rows:
        outbox.post(lambda: rows)
    return [served[ask] for ask in asks]


def _make(wanted: dict[Ask, list[Ask]], shopper: Shopper, shown: Iterable[str]) -> dict[Ask, CardList]:
    """A cart's products stay out of the page's other lists even if the cart's own widget is withheld."""
    taken = {*shown, *(key for ask, own in wanted.items() if len(own) != 1 for key in ask.context)}
    single = {ask: own[0] for ask, own in wanted.items() if len(own) == 1}
    made = dict(zip(single, make_lists(list(single.values()), shopper, taken), strict=True))
    for ask, own in wanted.items():
        if len(own) == 2:
            taken.update(key for one in made.values() for key in (*one.ask.context, *_keys(one)))
            first, second = (make_lists([one], shopper, taken)[0] for one in own)
            made[ask] = interleave(first, second, shopper.person)
    return made


def _test_rows(served: Served, seat: Assignment) -> Iterator[Model]:
    made = served.made
    if made.fallback not in (Fallback.NONE, Fallback.SHORT) and not seat.enrolment.met_fallback:
        outbox.post(partial(note_fallback, seat.enrolment))
    if isinstance(made, MixedList) and served.impression:
        yield Interleaving(
            impression=served.impression.pk, experiment=seat.trial.experiment, teams=made.teams
        )


def _keys(made: CardList) -> list[str]:
    return [card.key for card in made.cards]


def _with_impression(made: CardList, shopper: Shopper) -> Served:
    if not (made.cards and shopper.person and config_cache.preferences().tracking_on):
        return Served(made, None)
    impression = Impression(
        person=shopper.person,
        placement=made.ask.placement.slug,
        algorithm=made.algorithm,
        products=_keys(made),
        filled=sum(card.is_filler for card in made.cards),
        fallback=made.fallback,
    )
    return Served(made, impression)
