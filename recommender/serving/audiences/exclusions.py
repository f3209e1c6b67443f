"""Who is left out of an audience. This reads the live tables, so it holds for what came after training."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from recommender.core.ratings import on_engine_scale
from recommender.engine.exclusions import is_dislike, withdrawn_products
from recommender.engine.terms import Kind
from recommender.identity.opt_outs import OptOutFilter
from recommender.identity.visitors import is_customer_key
from recommender.models import Event, Rating
from recommender.models.events import NET_QUANTITY
from recommender.serving.audiences.target import Target


def eligible(
    people: Collection[str], target: Target, trained: datetime, *, excludes_owners: bool
) -> set[str]:
    """Returns those of a batch of people who may be in the target's audience."""
    opt_outs = OptOutFilter.of(people)
    allowed = {person for person in people if is_customer_key(person) and opt_outs.admits(person, trained)}
    if target.key:
        allowed -= _by_ratings(allowed, target.key, excludes_owners)
        allowed -= _by_events(allowed, target.key, excludes_owners)
    return allowed


def _by_ratings(people: Collection[str], product: str, excludes_owners: bool) -> set[str]:
    """Returns those who dislike the product. Whoever has rated it counts as an owner."""
    ratings = Rating.objects.filter(person__in=people, product=product).values_list("person", "value")
    return {person for person, value in ratings if excludes_owners or is_dislike(on_engine_scale(value))}


def _by_events(people: Collection[str], product: str, excludes_owners: bool) -> set[str]:
    """Returns those who have returned the product or taken it off their wish list, and perhaps its owners."""
    rows = Event.objects.filter(person__in=people, product=product).order_by("time", "pk")
    histories = defaultdict(list)
    excluded = set()
    for person, kind, net_quantity in rows.values_list("person", "kind", NET_QUANTITY):
        histories[person].append((product, kind, net_quantity))
        if excludes_owners and kind == Kind.PURCHASE:
            excluded.add(person)
    return excluded | {person for person, events in histories.items() if withdrawn_products(events)}
