"""Which database holds our tables."""

from django.db import connections, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from recommender.models import Event


def our_connection() -> BaseDatabaseWrapper:
    return connections[router.db_for_write(Event)]


def atomic() -> transaction.Atomic:
    """A transaction on the database that holds our tables."""
    return transaction.atomic(our_connection().alias)
