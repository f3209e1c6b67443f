"""The one query that reads a person's history. Through the ORM it would take a fifth of a request.

Every row has the columns of `StoredHistory`: time, pk, product, kind, amount, seconds and route.
A row that is neither an event nor a rating has one of the negative kinds below.
"""

from functools import cache

from recommender.core.db import epoch_sql
from recommender.engine.terms import LONGEST_HISTORY, Kind
from recommender.models import Click, Event, EventEdit, Impression, Rating
from recommender.models.placements import LISTING
from recommender.serving.exposure import REMEMBERED_LISTS

IMPRESSION = -1  # its product is a JSON array of keys
CLICK = -2
EDITS = -3  # its amount is the sum of the ids of the person's `EventEdit` rows
CHECKSUM = -4  # its pk is the number of events in the whole history, and its amount the sum of their ids


@cache
def history_sql(vendor: str, event_count: int) -> str:
    """Returns the query for the newest `event_count` events and all the rest. Each parameter is the person.

    If those may be fewer than the whole history, it also returns the history's checksum.
    """
    selects = [_events(vendor, event_count), _edits()]
    selects += [_ratings(vendor), _impressions(vendor), _clicks(vendor)]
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
        ORDER BY time DESC, id DESC {_limit(vendor, count)}
    ) AS newest_events"""


def _ratings(vendor: str) -> str:
    return f"""SELECT * FROM (
        SELECT {epoch_sql(vendor, "time")} AS unix_time, id, product, {Kind.RATING.value} AS kind, value,
            0 AS seconds, 0 AS route
        FROM {Rating._meta.db_table} WHERE person = %s
        ORDER BY time DESC, id DESC LIMIT {LONGEST_HISTORY}
    ) AS newest_ratings"""


def _impressions(vendor: str) -> str:
    """A listing shows every product whatever we think of it, so its impressions are left out."""
    shown = "CAST(products AS text)" if vendor == "postgresql" else "products"
    return f"""SELECT unix_time, 0, shown, {IMPRESSION}, 0, 0, 0 FROM (
        SELECT {epoch_sql(vendor, "time")} AS unix_time, {shown} AS shown FROM {Impression._meta.db_table}
        WHERE person = %s AND placement <> '{LISTING}'
        ORDER BY time DESC {_limit(vendor, REMEMBERED_LISTS)}
    ) AS newest_impressions"""


def _clicks(vendor: str) -> str:
    return f"""SELECT 0, 0, product, {CLICK}, 0, 0, 0 FROM (
        SELECT product FROM {Click._meta.db_table} WHERE person = %s
        ORDER BY impression DESC {_limit(vendor, REMEMBERED_LISTS)}
    ) AS newest_clicks"""


def _edits() -> str:
    return f"""SELECT 0, 0, '', {EDITS}, COALESCE(SUM(id), 0), 0, 0
        FROM {EventEdit._meta.db_table} WHERE person = %s"""


def _checksum(vendor: str) -> str:
    """SQLite and MySQL answer this from the index alone."""
    return f"""SELECT 0, COUNT(*), '', {CHECKSUM}, COALESCE(SUM(id), 0), 0, 0 FROM (
        SELECT id FROM {Event._meta.db_table} WHERE person = %s
        ORDER BY time DESC, id DESC {_limit(vendor, LONGEST_HISTORY)}
    ) AS whole_history"""


def _limit(vendor: str, count: int) -> str:
    # PostgreSQL expects a short history, and would sort the whole of a long one. It walks the index only
    # if it cannot see the limit.
    return f"LIMIT (SELECT {count})" if vendor == "postgresql" else f"LIMIT {count}"
