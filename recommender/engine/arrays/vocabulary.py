"""Product keys and their positions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.data import Ints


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
        if not len(self) or not keys:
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
