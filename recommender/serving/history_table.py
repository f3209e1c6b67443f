"""A person's events as one array of numbers, to which a new event is added without going over the others.

A table has the shape (columns, events), with the oldest event first. Its floats hold every id exactly.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np

from recommender.engine.arrays.vocabulary import Vocabulary
from recommender.engine.data import Floats, Ints, Mask
from recommender.engine.query import NO_PRODUCTS

# The columns, in the order of the history query's. An amount is a quantity, or a rating on the shop's scale.
TIME, PK, PRODUCT, KIND, AMOUNT, SECONDS, ROUTE = COLUMNS = range(7)

EMPTY_TABLE = np.empty((len(COLUMNS), 0))


class ProductNumbers:
    """Numbers the product keys of one person's tables.

    Keys are only ever added. So a table stays valid while a later one is made, and a model is asked about
    each key once. Only one thread at a time may call `table_of`.
    """

    def __init__(self) -> None:
        self.keys: list[str] = []
        self.by_key: dict[str, int] = {}
        self.digest = 0  # a hash of the keys
        self._positions: WeakKeyDictionary[Vocabulary, Ints] = WeakKeyDictionary()

    def table_of(self, rows: Sequence[tuple]) -> Floats:
        """Returns the table of rows in any order, each of which has a value for each column."""
        if not rows:
            return EMPTY_TABLE
        columns: list[Sequence] = list(zip(*sorted(rows), strict=True))
        self._add(columns[PRODUCT])
        columns[PRODUCT] = [self.by_key[key] for key in columns[PRODUCT]]
        return np.array(columns, float)

    def keys_of(self, numbers: Floats) -> Iterator[str]:
        for number in numbers.astype(int).tolist():
            yield self.keys[number]

    def are_among(self, numbers: Floats, keys: Iterable[str]) -> Mask:
        """Returns which of the numbers stand for one of the keys."""
        is_given = np.zeros(len(self.keys), bool)
        is_given[[self.by_key[key] for key in keys]] = True
        return is_given[numbers.astype(int)]

    def positions(self, vocabulary: Vocabulary) -> Ints:
        """Returns each key's position in a model, or -1 for one that it does not know."""
        positions = self._positions.get(vocabulary, NO_PRODUCTS)
        new_keys = self.keys[len(positions) :]
        if new_keys:
            positions = np.concatenate([positions, vocabulary.positions(new_keys)])
            self._positions[vocabulary] = positions
        return positions

    def _add(self, keys: Sequence[str]) -> None:
        new_keys = [key for key in dict.fromkeys(keys) if key not in self.by_key]
        if new_keys:
            first_number = len(self.keys)
            self.keys += new_keys  # before `by_key`, so that a reader finds no number without its key
            self.by_key.update(zip(new_keys, count(first_number)))
            self.digest = hash((self.digest, *new_keys))


def merged(first: Floats, second: Floats) -> Floats:
    """Returns the events of two tables whose products have the same numbers."""
    if not second.size:
        return first
    table = np.concatenate([first, second], axis=1)
    return table.take(np.lexsort((table[PK], table[TIME])), axis=1)


def with_newest(table: Floats, newest: Floats) -> Floats:
    """Returns the table with `newest` in place of all its events from the first of those on."""
    if not newest.size:
        return EMPTY_TABLE  # the person has no events left
    time, pk = newest[TIME, 0], newest[PK, 0]
    start, end = table[TIME].searchsorted(time), table[TIME].searchsorted(time, side="right")
    older = start + table[PK, start:end].searchsorted(pk)
    return np.concatenate([table[:, :older], newest], axis=1)
