"""One list from the lists of two arms."""

from dataclasses import dataclass
from itertools import islice
from random import Random

from recommender.engine.interleaving import team_draft
from recommender.models import Interleaving
from recommender.serving.cards import CardList
from recommender.serving.rules import Rules

ALGORITHM = "interleaved"


@dataclass(eq=False)
class MixedList(CardList):
    teams: str = ""  # as `Interleaving.teams`


def interleave(first: CardList, second: CardList, person: str) -> MixedList:
    """The coins depend on the person and the two lists, so a reload shows the same order."""
    ask, rules = first.ask, Rules(first.ask)
    rankings = [[card.key for card in made.cards] for made in (first, second)]
    cards = [{card.key: card for card in made.cards} for made in (first, second)]
    cards.append(cards[0] | cards[1])
    mixed = MixedList(ask, ALGORITHM, first.fallback or second.fallback)
    drafted = team_draft(rankings[0], rankings[1], Random(repr((person, rankings))))
    picks = ((cards[-1 if team is None else team][key], team) for key, team in drafted)
    # Each list obeys a limit such as "two of a brand", but the two together might not.
    allowed = (pick for pick in picks if not rules.refusal(pick[0], mixed.cards))
    for card, team in islice(allowed, ask.count):
        card.score = min([card.score, *(last.score for last in mixed.cards[-1:])])
        mixed.cards.append(card)
        mixed.teams += Interleaving.NOBODY if team is None else str(team)
    return mixed
