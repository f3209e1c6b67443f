"""Each product's best neighbours: the form in which most algorithms keep what they learn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recommender.engine.data import Floats, Ints, Mask

Sparse = Any  # a scipy CSR matrix; scipy is for fitting, and is not imported here

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class TopKNeighbours:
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
        table, done = cls.empty(size, width), 0
        for block in blocks:
            lengths = np.diff(block.indptr)
            rows = np.arange(done, done + len(lengths))
            done += len(lengths)
            values = np.fmax(block.data, 0, dtype=np.float32)
            if not diagonal:
                values[block.indices == np.repeat(rows.astype(block.indices.dtype), lengths)] = 0
            table._keep_best(rows, lengths, block.indices, values)
        return table

    @classmethod
    def of_rows(cls, rows: Sequence[tuple[Ints, Floats]], width: int) -> Self:
        """From each row's neighbours and weights, best first."""
        table = cls.empty(len(rows), width)
        for row, (neighbours, weights) in enumerate(rows):
            table.neighbour[row, : len(neighbours)] = neighbours[:width]
            table.weight[row, : len(weights)] = weights[:width]
        return table

    def _keep_best(self, rows: Ints, lengths: Ints, columns: Ints, values: Floats) -> None:
        """Sorts rows of like length together. A positive float's bits sort as it does, so one integer
        holds an entry's value and, inverted so that the lower comes first on a tie, its column."""
        entries = abs(values).view(np.uint32).astype(np.uint64) << 32 | ~columns.astype(np.uint32)
        entries = np.pad(entries, (0, lengths.max(initial=0)))
        starts, width = lengths.cumsum() - lengths, self.weight.shape[1]
        sizes = np.frexp(lengths)[1]
        for size in np.unique(sizes[lengths > 0]):
            alike = np.flatnonzero(sizes == size)
            longest = lengths[alike].max()
            padded = sliding_window_view(entries, longest)[starts[alike]]
            padded *= np.arange(longest) < lengths[alike, None]
            if longest > width:
                padded.partition(longest - width)
            best = np.sort(padded[:, -width:])[:, ::-1]
            weight = (best >> 32).astype(np.uint32).view(np.float32)
            self.weight[rows[alike], : best.shape[1]] = weight
            self.neighbour[rows[alike], : best.shape[1]] = ~best.astype(np.uint32) * (weight > 0)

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
        return neighbours, np.bincount(slot, given, len(neighbours)).astype(np.float64, copy=False), source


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


def distinct(values: Ints) -> Ints:
    """`np.unique`, by sorting. It hashes instead, which for millions of values takes far longer."""
    values = np.sort(values)
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges of the given starts and lengths, one after another."""
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
