"""The little that we need from a database beyond the ORM."""

from recommender.core.db.batches import batched
from recommender.core.db.bulk import analyze, insert, value_lists
from recommender.core.db.connection import atomic, non_atomic, our_connection, savepoint
from recommender.core.db.limits import db_timeout
from recommender.core.db.poolers import pooler_safe_cursors
from recommender.core.db.statements import (
    Epoch,
    epoch,
    epoch_sql,
    newest_limit_sql,
    plain_rows,
    read_with_timeout,
)

__all__ = [
    "Epoch",
    "analyze",
    "atomic",
    "batched",
    "db_timeout",
    "epoch",
    "epoch_sql",
    "insert",
    "newest_limit_sql",
    "non_atomic",
    "our_connection",
    "plain_rows",
    "pooler_safe_cursors",
    "read_with_timeout",
    "savepoint",
    "value_lists",
]
