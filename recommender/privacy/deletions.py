"""A user who is deleted is forgotten, whatever state our tables are in."""

from typing import Any

from django.db import Error, transaction

from recommender.core.db import db_timeout, our_connection
from recommender.core.errors import logger
from recommender.privacy import pending
from recommender.privacy.erasure import erase
from recommender.privacy.holdings import Person


def forget_user(user: Any, using: str) -> None:
    """In the shop's own transaction where we share its database, so that both happen or neither does."""
    person = Person.of(user)
    if not (using == our_connection().alias and _try_to_erase(person)):
        transaction.on_commit(lambda: _erase_or_postpone(person), using=using, robust=True)


def _erase_or_postpone(person: Person) -> None:
    if not _try_to_erase(person):
        logger.error("Our tables are away, so the next pruning has to forget the deleted %s.", person.key)
        pending.add(person)


def _try_to_erase(person: Person) -> bool:
    try:
        with db_timeout():
            erase(person)
    except Error:
        return False
    return True
