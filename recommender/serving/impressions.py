"""Lists that a person will see: each is recorded, and its links can report a click."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from recommender import links, live
from recommender.models import Impression
from recommender.serving.asks import Ask
from recommender.serving.cards import CardList
from recommender.serving.lists import make_lists
from recommender.serving.shoppers import Shopper
from recommender.tracking import outbox


@dataclass(frozen=True)
class Served:
    made: CardList
    impression: Impression | None  # None where the person is not tracked, or the list is empty

    def token(self, position: int) -> str:
        return links.token(self.impression.pk, position) if self.impression else ""


def serve(asks: Sequence[Ask], shopper: Shopper, shown: Iterable[str] = ()) -> list[Served]:
    """One for each ask. That of a placement which is switched off is empty."""
    live_asks = [ask for ask in asks if ask.is_on]
    made = dict(zip(live_asks, make_lists(live_asks, shopper, shown), strict=True))
    served = [_with_impression(made.get(ask) or CardList(ask), shopper) for ask in asks]
    if impressions := [one.impression for one in served if one.impression]:
        outbox.post(lambda: impressions)
    return served


def _with_impression(made: CardList, shopper: Shopper) -> Served:
    if not (made.cards and shopper.person and live.preferences().tracking_on):
        return Served(made, None)
    impression = Impression(
        person=shopper.person,
        placement=made.ask.placement.slug,
        algorithm=made.algorithm,
        products=[card.key for card in made.cards],
        filled=sum(card.is_filler for card in made.cards),
        fallback=made.fallback,
    )
    return Served(made, impression)
