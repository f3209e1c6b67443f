"""What a running test makes of a request for a list."""

from collections.abc import Iterable
from dataclasses import replace

from recommender.core.errors import log_errors
from recommender.experiments.assignment import Assignment, assignments_of
from recommender.experiments.running import active_experiment
from recommender.serving.asks import Ask
from recommender.serving.shoppers import Shopper


def assignments_for(asks: Iterable[Ask], shopper: Shopper) -> dict[Ask, Assignment]:
    """For the asks that are under test. It costs no query if none is."""
    with log_errors("find a visitor's arms"):
        trials = {
            ask: trial for ask in asks if ask.count and (trial := active_experiment(ask.placement.slug))
        }
        seats = assignments_of(shopper.person, set(trials.values()), shopper.request)
        return {ask: seats[trial] for ask, trial in trials.items() if trial in seats}
    return {}


def asks_in_arm(ask: Ask, seat: Assignment | None) -> list[Ask]:
    """The lists to make: none in an arm with no widget, and two where they will be interleaved."""
    if seat is None:
        return [ask]
    arms = seat.trial.arms if seat.trial.experiment.is_interleaved else [seat.arm]
    return [replace(ask, recipe=arm.recipe_for(ask.placement)) for arm in arms if arm.has_widget]


def unrecorded_ask(ask: Ask, seat: Assignment | None, *, enrols: bool = False) -> Ask | None:
    """For a list that leaves no impression. None for someone who must see no widget.

    Unless this list enrols them, a newcomer gets the placement's own. If it depended on the arm that they
    would draw, so might their coming back to be enrolled, and the arms would no longer be alike.
    """
    if seat is None or (seat.is_new and not enrols) or seat.trial.experiment.is_interleaved:
        return ask
    return next(iter(asks_in_arm(ask, seat)), None)


def as_enrolled(ask: Ask, shopper: Shopper) -> Ask | None:
    return unrecorded_ask(ask, assignments_for([ask], shopper).get(ask))
