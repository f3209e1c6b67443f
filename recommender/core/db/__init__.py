"""The little that we need from a database beyond the ORM."""

from recommender.core.db.batches import batched
from recommender.core.db.bulk import analyze, insert, value_lists
from recommender.core.db.connection import atomic, non_atomic, our_connection, savepoint
from recommender.core.db.limits import impatient
from recommender.core.db.statements import Epoch, epoch, insert_impatiently, plain_rows, read_impatiently

__all__ = [
    "Epoch",
    "analyze",
    "atomic",
    "batched",
    "epoch",
    "impatient",
    "insert",
    "insert_impatiently",
    "non_atomic",
    "our_connection",
    "plain_rows",
    "read_impatiently",
    "savepoint",
    "value_lists",
]
