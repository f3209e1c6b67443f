"""Does long work on our tables without holding up the shop."""

from collections.abc import Iterator
from math import inf
from time import monotonic, sleep

from django.db import reset_queries

from recommender.core.db import atomic, our_connection
from recommender.core.django_internals import is_in_atomic_block

FIRST_CHUNK_SECONDS = 2.0
CHUNK_SECONDS = 0.75

_PAUSE_SECONDS = 0.11  # a connection that waits for SQLite's lock tries again every 0.1 s


def chunked_transaction(steps: Iterator[object]) -> None:
    """Runs the steps in one transaction.

    SQLite has one lock for all writers, so there long work is cut into several, with pauses for the shop.
    """
    connection = our_connection()
    blocks_the_shop = connection.vendor == "sqlite" and not is_in_atomic_block(connection)
    seconds = FIRST_CHUNK_SECONDS if blocks_the_shop else inf
    while not _run_chunk(steps, seconds):
        sleep(_PAUSE_SECONDS)
        seconds = CHUNK_SECONDS


def _run_chunk(steps: Iterator[object], seconds: float) -> bool:
    """Returns whether the steps have come to their end."""
    with atomic():
        end = monotonic() + seconds
        for _step in steps:
            reset_queries()  # under DEBUG, Django keeps each one
            if monotonic() >= end:
                return False
    return True
