"""A sparse matrix that numpy alone can read, and that is stored as three arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.engine.arrays.top_k import Sparse, spans
from recommender.engine.data import Floats, Ints


@dataclass(frozen=True, eq=False)
class CSRArrays:
    bounds: Ints  # (rows + 1,): where each row's entries begin, as SciPy's `indptr`
    column: Ints  # (entries,)
    value: Floats  # (entries,)

    @classmethod
    def of(cls, matrix: Sparse) -> Self:
        matrix = matrix.tocsr()
        return cls(matrix.indptr, matrix.indices, matrix.data.astype(np.float32))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def sizes(self, rows: Ints) -> Ints:
        return self.bounds[rows + 1] - self.bounds[rows]

    def entries(self, rows: Ints) -> tuple[Ints, Ints]:
        """Returns the positions of these rows' entries, row after row, and how many each row has."""
        sizes = self.sizes(rows)
        return spans(self.bounds[rows], sizes), sizes

    def row(self, row: int) -> tuple[Ints, Floats]:
        entries = slice(self.bounds[row], self.bounds[row + 1])
        return self.column[entries], self.value[entries]

    def combine(self, rows: Ints, weights: Floats, columns: int) -> Floats:
        """Returns (columns,): the weighted sum of these rows."""
        entries, sizes = self.entries(rows)
        weighted = self.value.take(entries) * np.repeat(weights, sizes)
        return np.bincount(self.column.take(entries), weighted, columns).astype(np.float64, copy=False)
