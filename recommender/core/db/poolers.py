"""Keeps `QuerySet.iterator()` working behind a connection pooler such as PgBouncer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connections

from recommender.core.django_internals import driver_connection


@contextmanager
def pooler_safe_cursors() -> Iterator[None]:
    """Turns server-side cursors off for the block, on this thread's connections that may be pooled.

    In transaction mode a pooler gives each statement to any of its server connections, where a cursor
    that another one opened does not exist. The shop's `Catalog` methods may use such cursors. A direct
    connection keeps them, since they let a long history be read in little memory.
    """
    originals = []
    for connection in connections.all():
        if connection.vendor == "postgresql" and _may_be_pooled(connection):
            originals.append((connection, connection.settings_dict))
    for connection, settings in originals:
        # A copy, because the connections of all threads share the original.
        connection.settings_dict = {**settings, "DISABLE_SERVER_SIDE_CURSORS": True}
    try:
        yield
    finally:
        for connection, settings in originals:
            connection.settings_dict = settings


def _may_be_pooled(connection: Any) -> bool:
    """A pooler greets its clients with a process id of its own making, which is not the server's."""
    if driver_connection(connection) is None:
        return True  # finding out would mean connecting to a database that may never be needed
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        (server_pid,) = cursor.fetchone()
    return server_pid != driver_connection(connection).info.backend_pid
