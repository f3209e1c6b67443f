"""What a running A/B test makes of a request for a list."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random

from recommender.core.errors import log_errors
from recommender.engine.interleaving import team_draft
from recommender.experiments.assignment import Assignment, assignments_of
from recommender.experiments.running import active_experiment
from recommender.models import Interleaving
from recommender.serving.cards import CardList
from recommender.serving.request import ListRequest
from recommender.serving.rules import Rules

INTERLEAVED = "interleaved"  # stands for the algorithm in such a list's impression


def assignments_for(requests: Iterable[ListRequest]) -> dict[ListRequest, Assignment]:
    """Returns the assignment for each of one shopper's requests that is under test."""
    with log_errors("find a visitor's arms"):
        experiments = {}
        for request in requests:
            experiment = active_experiment(request.placement.slug) if request.count else None
            if experiment:
                experiments[request] = experiment
        if not experiments:
            return {}
        shopper = next(iter(experiments)).shopper
        assigned = assignments_of(shopper.person, set(experiments.values()), shopper.http_request)
        return {request: assigned[one] for request, one in experiments.items() if one in assigned}
    return {}


def requests_in_arm(request: ListRequest, assignment: Assignment | None) -> list[ListRequest]:
    """Returns the lists to make: none in an arm with no widget, and two where they will be interleaved."""
    if assignment is None:
        return [request]
    arms = assignment.active.arms if assignment.active.experiment.is_interleaved else [assignment.arm]
    return [
        replace(request, algorithm_config=arm.config_for(request.placement)) for arm in arms if arm.has_widget
    ]


def unrecorded_request(
    request: ListRequest, assignment: Assignment | None, *, enrols: bool = False
) -> ListRequest | None:
    """Returns the request for a list that leaves no impression, or None for someone who must see no widget.

    Unless this list enrols them, a newcomer gets the placement's own. If it depended on the arm that they
    would draw, so might their coming back to be enrolled, and the arms would no longer be alike.
    """
    if assignment is None or assignment.active.experiment.is_interleaved:
        return request
    if assignment.is_new and not enrols:
        return request
    in_arm = requests_in_arm(request, assignment)
    return in_arm[0] if in_arm else None


def interleave(first: CardList, second: CardList) -> CardList:
    """Merges two lists by team draft. The coin is seeded, so a reload shows the same order."""
    request = first.request
    rules = Rules(request)
    cards_by_team = {
        0: {card.key: card for card in first.cards},
        1: {card.key: card for card in second.cards},
        None: {card.key: card for card in (*first.cards, *second.cards)},
    }
    coin = Random(repr((request.shopper.person, [first.keys, second.keys])))
    merged = CardList(request, INTERLEAVED, first.fallback or second.fallback)
    for key, team in team_draft(first.keys, second.keys, coin):
        if merged.is_full:
            break
        card = cards_by_team[team][key]
        # Each list obeys a limit such as "two of a brand", but the two together might not.
        if rules.refusing_rule(card, merged.cards):
            continue
        if merged.cards:
            card.score = min(card.score, merged.cards[-1].score)
        merged.cards.append(card)
        merged.teams += Interleaving.NOBODY if team is None else str(team)
    return merged
