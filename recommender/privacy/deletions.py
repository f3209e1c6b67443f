"""Forgets a user who is deleted, whatever state our tables are in."""

from functools import partial
from typing import Any

from django.db import Error, transaction

from recommender.core.db import db_timeout, our_connection
from recommender.core.errors import logger
from recommender.identity.people import Subject
from recommender.models import PendingErasure
from recommender.privacy import pending, pending_notes
from recommender.privacy.erasure import erase
from recommender.privacy.uploads import discard_small_uploads


def before_user_deletion(user: Any) -> None:
    """Notes who the user is, while the rows that the shop's `customer_key` may read are still there."""
    user._recommender_subject = Subject.of(user)


def after_user_deletion(user: Any, using: str) -> None:
    """Erases the user's rows, or queues that, in the transaction that deletes them.

    It runs after the deletion, so that users who share an address and go together take its rows with them.
    """
    subject = user._recommender_subject
    if using == our_connection().alias and _try_to_erase(subject):
        return
    queued = pending.add(subject, using)
    transaction.on_commit(partial(_finish, subject, queued), using=using, robust=True)


def _finish(subject: Subject, queued: PendingErasure | None) -> None:
    if _try_to_erase(subject):
        if queued:
            pending.remove(queued)
        return
    logger.error("Our tables are unavailable, so the next pruning will forget the deleted %s.", subject.key)
    if not queued:
        pending_notes.add(subject)


def _try_to_erase(subject: Subject) -> bool:
    try:
        with db_timeout():
            erase(subject)
            discard_small_uploads()
    except Error:
        return False
    return True
