"""Each product's best neighbours: the form in which most algorithms keep what they learn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from recommender.engine.data import Floats, Ints, Mask

Sparse = Any  # a scipy CSR matrix; scipy is for fitting, and is not imported here

_BLOCK_CELLS = 8_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """A row for each product, best first. A short row ends in zero weights."""

    neighbour: Ints
    weight: Floats

    @classmethod
    def empty(cls, size: int, width: int) -> Self:
        return cls(np.zeros((size, width), np.int32), np.zeros((size, width), np.float32))

    @classmethod
    def of_product(cls, left: Sparse, right: Sparse, width: int) -> Self:
        """The largest positive entries in each row of `left @ right`, off the diagonal."""
        return cls.of_blocks(product_blocks(left, right), left.shape[0], width)

    @classmethod
    def of_blocks(cls, blocks: Iterable[Sparse], size: int, width: int, diagonal: bool = False) -> Self:
        """The same for a matrix of `size` rows that arrives in consecutive blocks of rows."""
        table = cls.empty(size, width)
        row = 0
        for block in blocks:
            bounds = block.indptr.tolist()
            for start, end in pairwise(bounds):
                if start < end:
                    table.fill(row, block.indices[start:end], block.data[start:end], -1 if diagonal else row)
                row += 1
        return table

    def fill(self, row: int, columns: Ints, values: Floats, without: int) -> None:
        """Writes the largest positive values into a row, but not that of the column `without`."""
        width = self.weight.shape[1]
        if len(values) > width + 1:
            top = np.argpartition(values, -width - 1)[-width - 1 :]
            columns, values = columns[top], values[top]
        best = np.argsort(-values, kind="stable")
        best = best[(values[best] > 0) & (columns[best] != without)][:width]
        self.neighbour[row, : len(best)] = columns[best]
        self.weight[row, : len(best)] = values[best]

    def spread(self, products: Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
        """The products' neighbours, each with its summed weight and the product that gave it most."""
        given = (self.weight[products] * weights[:, None]).ravel()
        real = np.flatnonzero(given)
        neighbours, slot = np.unique(self.neighbour[products].ravel()[real], return_inverse=True)
        given = given[real]
        most = np.full(len(neighbours), -np.inf, given.dtype)
        np.maximum.at(most, slot, given)
        is_most = given == most[slot]
        source = np.empty(len(neighbours), np.int32)
        source[slot[is_most]] = products[real[is_most] // self.weight.shape[1]]
        return neighbours, np.bincount(slot, given, len(neighbours)), source


def product_blocks(left: Sparse, right: Sparse) -> Iterator[Sparse]:
    """`left @ right` in blocks of rows, each of a bounded size however dense the whole would be."""
    left, right = left.tocsr(), right.tocsr()
    work = np.concatenate([[0], np.diff(right.indptr)[left.indices].cumsum(dtype=np.int64)])
    cells = np.minimum(np.diff(work[left.indptr]), right.shape[1]).cumsum()
    starts = [0, *(np.flatnonzero(np.diff(cells // _BLOCK_CELLS)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], left.shape[0]], strict=True):
        yield left[start:end] @ right


def among(values: Ints, members: Ints) -> Mask:
    """`np.isin`, without the set-up that outweighs the work on a request's small arrays."""
    if not len(members):
        return np.zeros(len(values), bool)
    members = np.sort(members)
    return members.take(members.searchsorted(values), mode="clip") == values


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges of the given starts and lengths, one after another."""
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
