"""Which database holds our tables, and transactions on it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from django.db import connections, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from recommender.core.django_internals import is_in_atomic_block
from recommender.models import Event

View = TypeVar("View", bound=Callable)


def our_connection() -> BaseDatabaseWrapper:
    return connections[router.db_for_write(Event)]


def atomic() -> transaction.Atomic:
    """A transaction on the database that holds our tables."""
    return transaction.atomic(our_connection().alias)


def savepoint(connection: BaseDatabaseWrapper) -> AbstractContextManager:
    """Keeps a query that fails from spoiling the shop's transaction, if there is one."""
    return transaction.atomic(connection.alias) if is_in_atomic_block(connection) else nullcontext()


def non_atomic(view: View) -> View:
    """Keeps a view out of `ATOMIC_REQUESTS`, on every database."""
    for alias in connections:
        view = transaction.non_atomic_requests(alias)(view)
    return view
