"""Does long work on our tables without holding up the shop."""

from collections.abc import Iterator
from math import inf
from time import monotonic, sleep

from django.db import reset_queries
from django.db.models import F

from recommender.core.db import atomic, our_connection
from recommender.models import Import

FIRST_CHUNK_SECONDS = 2.0
CHUNK_SECONDS = 0.75

_PAUSE_SECONDS = 0.11  # a connection that waits for SQLite's lock tries again every 0.1 s


def chunked_transaction(batch: Import, steps: Iterator[object]) -> None:
    """Takes the steps in one transaction. SQLite has one lock for all writers, so there it takes turns."""
    connection = our_connection()
    is_shared = connection.vendor == "sqlite" and not connection.in_atomic_block
    seconds = FIRST_CHUNK_SECONDS if is_shared else inf
    while not _run_chunk(batch, steps, seconds):
        sleep(_PAUSE_SECONDS)
        seconds = CHUNK_SECONDS


def _run_chunk(batch: Import, steps: Iterator[object], seconds: float) -> bool:
    with atomic():
        # SQLite lets a transaction wait for the lock only if it begins with a write.
        Import.objects.filter(pk=batch.pk).update(status=F("status"))
        end = monotonic() + seconds
        for _step in steps:
            reset_queries()  # under DEBUG, Django keeps each one
            if monotonic() >= end:
                return False
    return True
