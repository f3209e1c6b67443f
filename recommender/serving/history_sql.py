"""The one query that reads a person's history. Through the ORM it would take a fifth of a request.

Every row has the columns of `history_table`: time, pk, product, kind, amount, seconds and route.
A row that is neither an event nor a rating has one of the negative kinds below, or of `exposure_sql`.
"""

from functools import cache

from recommender.core.db import epoch_sql, newest_limit_sql
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Event, EventEdit, Rating
from recommender.serving.exposure_sql import exposure_selects

EDITS = -3  # its amount is the sum of the ids of the person's `EventEdit` rows
CHECKSUM = -4  # its pk is the number of events in the whole history, and its amount the sum of their ids


@cache
def history_sql(vendor: str, event_count: int) -> str:
    """Returns the query for the newest `event_count` events and all the rest. Each parameter is the person.

    If those may be fewer than the whole history, it also returns the history's checksum.
    """
    selects = [_events(vendor, event_count), _edits()]
    selects += [_ratings(vendor), *exposure_selects(vendor)]
    if event_count < LONGEST_HISTORY:
        selects.append(_checksum(vendor))
    return "\nUNION ALL\n".join(selects)


def _events(vendor: str, count: int) -> str:
    net_quantity = "(quantity - refunded) * 1e0"  # which is a float, except on PostgreSQL
    if vendor == "postgresql":
        net_quantity = "CAST(quantity - refunded AS double precision)"
    return f"""SELECT * FROM (
        SELECT {epoch_sql(vendor, "time")} AS unix_time, id, product, kind, {net_quantity} AS amount,
            seconds, route
        FROM {Event._meta.db_table} WHERE person = %s
        ORDER BY time DESC, id DESC {newest_limit_sql(vendor, count)}
    ) AS newest_events"""


def _ratings(vendor: str) -> str:
    return f"""SELECT * FROM (
        SELECT {epoch_sql(vendor, "time")} AS unix_time, id, product, {Kind.RATING.value} AS kind, value,
            0 AS seconds, 0 AS route
        FROM {Rating._meta.db_table} WHERE person = %s
        ORDER BY time DESC, id DESC LIMIT {LONGEST_HISTORY}
    ) AS newest_ratings"""


def _edits() -> str:
    return f"""SELECT 0, 0, '', {EDITS}, COALESCE(SUM(id), 0), 0, 0
        FROM {EventEdit._meta.db_table} WHERE person = %s"""


def _checksum(vendor: str) -> str:
    """SQLite and MySQL answer this from the index alone."""
    return f"""SELECT 0, COUNT(*), '', {CHECKSUM}, COALESCE(SUM(id), 0), 0, 0 FROM (
        SELECT id FROM {Event._meta.db_table} WHERE person = %s
        ORDER BY time DESC, id DESC {newest_limit_sql(vendor, LONGEST_HISTORY)}
    ) AS whole_history"""
