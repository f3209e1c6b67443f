"""The queue of deleted users whose rows could not be erased at once."""

from django.contrib.auth import get_user_model
from django.db import Error, router

from recommender.core.db import db_timeout, our_connection
from recommender.identity.people import Subject
from recommender.models import PendingErasure
from recommender.privacy import pending_notes
from recommender.privacy.erasure import erase


def add(subject: Subject, users_alias: str) -> PendingErasure | None:
    """Queues an erasure, and returns None if that fails too. It never spoils the shop's transaction."""
    alias = _queue_alias(users_alias)
    try:
        with db_timeout(alias):
            return PendingErasure.objects.using(alias).create(subject=subject._asdict())
    except Error:
        return None


def remove(queued: PendingErasure) -> None:
    queued.delete(using=queued._state.db)


def forget_all() -> int:
    """Erases everyone in the queue, and returns their number. An entry is removed only afterwards."""
    alias = _queue_alias(router.db_for_write(get_user_model()))
    queue = list(PendingErasure.objects.using(alias).order_by("pk"))
    for queued in queue:
        erase(Subject(**queued.subject))
        remove(queued)
    return len(queue) + pending_notes.forget_all()


def _queue_alias(users_alias: str) -> str:
    """Returns the users' database, or ours where the shop's own router keeps the table out of theirs."""
    if router.allow_migrate_model(users_alias, PendingErasure):
        return users_alias
    return our_connection().alias
