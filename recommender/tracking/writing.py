"""Writes rows of any kind, all or none."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from django.db.models import Model

from recommender.core.db import atomic, db_timeout, our_connection
from recommender.engine.terms import Kind
from recommender.models import Event, Rating, VisitorLink
from recommender.tracking.joining import follow_links, join
from recommender.tracking.purchases import save_purchases
from recommender.tracking.refunds import is_refund, save_refunds
from recommender.tracking.repeats import is_view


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
    connection = our_connection()
    only_views = all(map(is_view, rows))
    # A page need not wait for PostgreSQL's disk to store a view, which only that server's crash could lose.
    skips_disk_sync = connection.vendor == "postgresql" and not connection.in_atomic_block and only_views
    with db_timeout():
        if skips_disk_sync:
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL synchronous_commit = off")
        write(rows)


def _insert(rows: list[Any]) -> None:
    if rows:
        type(rows[0]).objects.bulk_create(rows, ignore_conflicts=True)


def _save_events(events: list[Event]) -> None:
    _insert([event for event in events if event.kind != Kind.PURCHASE])
    purchases = [event for event in events if event.kind == Kind.PURCHASE and not is_refund(event)]
    if purchases:
        save_purchases(purchases)
    save_refunds([event for event in events if is_refund(event)])


def _save_ratings(ratings: list[Rating]) -> None:
    follow_links(ratings)
    _insert(ratings)
    for rating in ratings:
        older = Rating.objects.filter(person=rating.person, product=rating.product, time__lt=rating.time)
        older.update(value=rating.value, review=rating.review, time=rating.time, batch=None)


def _save_links(links: list[VisitorLink]) -> None:
    for link in links:
        join(link.visitor, link.person)


_WRITERS: dict[type[Model], Callable[[list[Any]], None]] = {
    Event: _save_events,
    Rating: _save_ratings,
    VisitorLink: _save_links,
}
