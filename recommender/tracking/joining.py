"""Gives a guest's history to the account that they sign in to."""

from collections.abc import Sequence
from typing import Any

from recommender.core.db import atomic, batched
from recommender.identity.opt_outs import objects_to_profiling
from recommender.identity.visitors import VISITOR_PREFIX
from recommender.models import Click, ConfirmedVisitor, Event, Rating, SavedRanking, ServedPage, VisitorLink
from recommender.signals import visitor_joined


def join(visitor: str, customer: str) -> None:
    with atomic():
        VisitorLink.objects.bulk_create(
            [VisitorLink(visitor=visitor, person=customer)], ignore_conflicts=True
        )
        if objects_to_profiling(visitor):
            return  # their history stays unused under its own key, where the link lets an erasure find it
        _keep_newest_ratings(visitor, customer)
        for click in Click.objects.filter(person=visitor):
            Click.objects.filter(
                person=customer, impression=click.impression, position=click.position
            ).delete()
        for model in (Event, Rating, ServedPage, Click, SavedRanking):
            model.objects.filter(person=visitor).update(person=customer)
        ConfirmedVisitor.objects.filter(person=visitor).delete()
        visitor_joined.send(VisitorLink, visitor=visitor, customer=customer)


def _keep_newest_ratings(visitor: str, customer: str) -> None:
    for rating in Rating.objects.filter(person=visitor):
        if rival := Rating.objects.filter(person=customer, product=rating.product).first():
            min(rival, rating, key=lambda one: one.time).delete()


def follow_links(rows: Sequence[Any]) -> None:
    """Moves unsaved rows that name a visitor to the account which that visitor has joined since."""
    visitors = {row.person for row in rows if row.person.startswith(VISITOR_PREFIX)}
    accounts: dict[str, str] = {}
    for batch in batched(visitors):
        accounts.update(VisitorLink.objects.filter(visitor__in=batch).values_list("visitor", "person"))
    for row in rows:
        row.person = accounts.get(row.person, row.person)
