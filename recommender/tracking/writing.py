"""Writes rows of any kind, all or none."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any

from django.db import IntegrityError
from django.db.models import Model

from recommender.core.db import atomic, db_timeout, our_connection
from recommender.core.django_internals import is_in_atomic_block
from recommender.engine.terms import Kind
from recommender.identity.addresses import link_spellings
from recommender.models import Event, Rating, ServedPage, VisitorLink
from recommender.tracking.joining import follow_links, join
from recommender.tracking.purchases import save_purchases
from recommender.tracking.refunds import is_refund, save_refunds
from recommender.tracking.wishes import is_removed_wish, save_removed_wishes


def write(rows: Sequence[Model]) -> None:
    """Stores the rows in one transaction, and skips those that a unique column shows to be stored."""
    groups: dict[type[Model], list[Any]] = defaultdict(list)
    for row in rows:
        groups[type(row)].append(row)
    # Links go last, so that they move what this same request has recorded.
    models = sorted(groups, key=lambda model: model is VisitorLink)
    with atomic() if len(rows) > 1 else nullcontext():
        for model in models:
            _WRITERS.get(model, _insert)(groups[model])


def write_with_timeout(rows: Sequence[Model]) -> None:
    """Like `write`, but gives up on a lock."""
    if all(isinstance(row, ServedPage) for row in rows):
        _write_pages(rows)
    else:
        with db_timeout():
            write(rows)


def _write_pages(pages: Sequence[Model]) -> None:
    """A shorter way for what most widget requests write: one page, and nothing else."""
    connection = our_connection()
    is_own_transaction = not is_in_atomic_block(connection)
    with suppress(IntegrityError), db_timeout():  # the error says that the id is stored already
        if is_own_transaction and connection.vendor == "postgresql":
            # A widget need not wait for the disk. Only a crash of the database server could lose these rows.
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL synchronous_commit = off")
        if len(pages) == 1:
            pages[0].save(force_insert=True)  # which costs less than `bulk_create`
        else:
            write(pages)


def _insert(rows: list[Any]) -> None:
    if rows:
        type(rows[0]).objects.bulk_create(rows, ignore_conflicts=True)


def _save_events(events: list[Event]) -> None:
    browsing = [event for event in events if event.kind != Kind.PURCHASE and not is_removed_wish(event)]
    link_spellings(event.person for event in browsing)
    _insert(browsing)
    save_removed_wishes(filter(is_removed_wish, events))
    purchases = [event for event in events if event.kind == Kind.PURCHASE and not is_refund(event)]
    if purchases:
        save_purchases(purchases)
    save_refunds([event for event in events if is_refund(event)])


def _save_ratings(ratings: list[Rating]) -> None:
    follow_links(ratings)
    link_spellings(rating.person for rating in ratings)
    _insert(ratings)
    for rating in ratings:
        older = Rating.objects.filter(person=rating.person, product=rating.product, time__lt=rating.time)
        older.update(value=rating.value, review=rating.review, time=rating.time, batch=None)


def _save_links(links: list[VisitorLink]) -> None:
    link_spellings(link.person for link in links)
    for link in links:
        join(link.visitor, link.person)


_WRITERS: dict[type[Model], Callable[[list[Any]], None]] = {
    Event: _save_events,
    Rating: _save_ratings,
    VisitorLink: _save_links,
}
