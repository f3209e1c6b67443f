"""Product keys and their positions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.data import Ints

_MAX_REMEMBERED = 50_000  # keys, at about 150 bytes each


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Arrays, not a dict, so that workers share one copy however large the catalogue."""

    encoded: NDArray[np.bytes_]  # by position
    sorted_keys: NDArray[np.bytes_]
    sorted_positions: Ints

    @classmethod
    def of(cls, keys: Iterable[str]) -> Self:
        encoded = _encode(keys)
        order = np.argsort(encoded).astype(np.int32)
        return cls(encoded, encoded[order], order)

    def __len__(self) -> int:
        return len(self.encoded)

    def positions(self, keys: Sequence[str]) -> Ints:
        """The position of each key, or -1 for one that is unknown."""
        remembered = self._remembered
        positions = np.fromiter(map(remembered.get, keys, repeat(-1)), np.int32, len(keys))
        rows = (positions < 0).nonzero()[0]
        if len(rows):
            new_keys = [keys[row] for row in rows.tolist()]
            positions[rows] = found = self._search(new_keys)
            if len(remembered) > _MAX_REMEMBERED:
                remembered.clear()
            remembered.update(compress(zip(new_keys, found.tolist(), strict=True), (found >= 0).tolist()))
        return positions

    @cached_property
    def _remembered(self) -> dict[str, int]:
        """The known keys that this process has asked about. A search costs ten times a look-up here."""
        return {}

    def _search(self, keys: Sequence[str]) -> Ints:
        if not len(self):
            return np.full(len(keys), -1, np.int32)
        wanted = _encode(keys)
        # A longer string type would make numpy convert the whole vocabulary.
        found = self.sorted_keys.searchsorted(wanted.astype(self.sorted_keys.dtype))
        np.minimum(found, len(self) - 1, out=found)
        return np.where(self.sorted_keys[found] == wanted, self.sorted_positions[found], -1)

    def keys(self, positions: Ints) -> list[str]:
        return [key.decode() for key in self.encoded[positions].tolist()]


def _encode(keys: Iterable[str]) -> NDArray[np.bytes_]:
    return np.array([key.encode() for key in keys], dtype=np.bytes_)
