"""Keeps a ranker's examples on disk, as their features would be most of a training's memory."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import BinaryIO, NamedTuple

import numpy as np

from recommender.engine.algorithms.auto.features.matrix import LABELS
from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.data import Floats, Ints

_CHUNK_QUERIES = 250
_ROW_BYTES = len(LABELS) * np.dtype(np.float32).itemsize


class _StoredQuery(NamedTuple):
    offset: int  # of its features in the file
    gain: Floats
    sampling_weight: Floats


class ExampleFile:
    """Examples that are added query by query, and read back a part at a time."""

    def __init__(self, file: BinaryIO) -> None:
        self.row_count = 0
        self._file = file
        self._size = 0
        self._total_gain = 0.0
        self._queries: list[_StoredQuery] = []

    def __len__(self) -> int:
        return len(self._queries)

    def append(self, query: Examples) -> None:
        """Adds the rows of one query."""
        self._queries.append(_StoredQuery(self._size, query.gain, query.sampling_weight))
        self._file.seek(self._size)
        self._size += self._file.write(query.features.astype(np.float32).tobytes())
        self._total_gain += float(query.gain.sum())
        self.row_count += len(query.gain)

    def chunks(self) -> Iterator[Examples]:
        """Yields all queries, in the order in which they were added."""
        return self._read_in_parts(np.arange(len(self)), _CHUNK_QUERIES)

    def batches(self, size: int, random: np.random.Generator) -> Iterator[Examples]:
        """Yields all queries in a random order, about `size` at a time."""
        return self._read_in_parts(random.permutation(len(self)), size)

    def _read_in_parts(self, numbers: Ints, size: int) -> Iterator[Examples]:
        """The gains are scaled so that those of the file's average query sum to one."""
        for some_numbers in np.array_split(numbers, ceil(len(numbers) / size)):
            part = Examples.joined([self._read(self._queries[number]) for number in some_numbers])
            yield replace(part, gain=part.gain * (len(self) / self._total_gain))

    def _read(self, query: _StoredQuery) -> Examples:
        self._file.seek(query.offset)
        stored = self._file.read(len(query.gain) * _ROW_BYTES)
        features = np.frombuffer(stored, np.float32).reshape(-1, len(LABELS))
        return Examples(features, query.gain, query.sampling_weight, np.array([len(features)]))
