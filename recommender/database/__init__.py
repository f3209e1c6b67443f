"""The little that we need from a database beyond the ORM."""

from recommender.database.batches import batched
from recommender.database.connection import atomic, non_atomic, our_connection, savepoint
from recommender.database.limits import impatient, run_impatiently
from recommender.database.statements import Epoch, epoch, insert_statement, plain_rows

__all__ = [
    "Epoch",
    "atomic",
    "batched",
    "epoch",
    "impatient",
    "insert_statement",
    "non_atomic",
    "our_connection",
    "plain_rows",
    "run_impatiently",
    "savepoint",
]
