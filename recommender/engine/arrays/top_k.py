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
    """The k best neighbours of each row, best first. A row with fewer ends in zero weights."""

    neighbour: Ints  # (rows, k)
    weight: Floats  # (rows, k)

    @classmethod
    def empty(cls, size: int, width: int) -> Self:
        return cls(np.zeros((size, width), np.int32), np.zeros((size, width), np.float32))

    @classmethod
    def of_product(cls, left: Sparse, right: Sparse, width: int) -> Self:
        """Keeps the largest positive entries in each row of `left @ right`, off the diagonal."""
        return cls.of_blocks(product_blocks(left, right), left.shape[0], width)

    @classmethod
    def of_blocks(cls, blocks: Iterable[Sparse], size: int, width: int, diagonal: bool = False) -> Self:
        """Keeps the largest positive entries of a `size`-row matrix that arrives in blocks of rows."""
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
        """Builds the table from each row's neighbours and weights, best first."""
        table = cls.empty(len(rows), width)
        for row, (neighbours, weights) in enumerate(rows):
            table.neighbour[row, : len(neighbours)] = neighbours[:width]
            table.weight[row, : len(weights)] = weights[:width]
        return table

    def _keep_best(self, rows: Ints, lengths: Ints, columns: Ints, values: Floats) -> None:
        """Fills these rows from their entries in CSR order, with no Python loop over rows."""
        width = self.weight.shape[1]
        # One integer sort key for each entry. The high half is the value, since a positive float's bits
        # sort as it does. The low half is the inverted column, so that the lower column wins a tie.
        keys = abs(values).view(np.uint32).astype(np.uint64) << 32 | ~columns.astype(np.uint32)
        keys = np.pad(keys, (0, lengths.max(initial=0)))
        starts = lengths.cumsum() - lengths

        # Rows whose lengths are within a factor of two are padded to one length, and sorted together.
        _, buckets = np.frexp(lengths)
        for bucket in np.unique(buckets[lengths > 0]):
            members = np.flatnonzero(buckets == bucket)
            longest = lengths[members].max()
            padded = sliding_window_view(keys, longest)[starts[members]]  # (members, longest)
            padded *= np.arange(longest) < lengths[members, None]
            if longest > width:
                padded.partition(longest - width)
            best = np.sort(padded[:, -width:])[:, ::-1]
            weight = (best >> 32).astype(np.uint32).view(np.float32)
            self.weight[rows[members], : best.shape[1]] = weight
            self.neighbour[rows[members], : best.shape[1]] = ~best.astype(np.uint32) * (weight > 0)

    def spread(self, products: Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
        """Returns the products' neighbours, their summed weights, and the product that gave each the most."""
        contributions = (self.weight[products] * weights[:, None]).ravel()
        entries = np.flatnonzero(contributions)
        contributions = contributions[entries]
        neighbours, slot = np.unique(self.neighbour[products].ravel()[entries], return_inverse=True)
        totals = np.bincount(slot, contributions, len(neighbours)).astype(np.float64, copy=False)

        largest = largest_in_groups(slot, contributions, len(neighbours))
        sources = products[entries[largest] // self.weight.shape[1]].astype(np.int32, copy=False)
        return neighbours, totals, sources


def largest_in_groups(groups: Ints, values: Floats, group_count: int) -> Ints:
    """Returns (groups,): the position of each group's largest value, or 0 for an empty group."""
    maxima = np.full(group_count, -np.inf, values.dtype)
    np.maximum.at(maxima, groups, values)
    candidates = np.flatnonzero(values == maxima[groups])
    positions = np.zeros(group_count, np.intp)
    positions[groups[candidates]] = candidates
    return positions


def places_in_groups(groups: Ints) -> Ints:
    """Returns, for each entry, how many earlier entries are of its group."""
    order = groups.argsort(kind="stable")
    in_order = groups[order]
    places = np.empty(len(groups), np.intp)
    places[order] = np.arange(len(groups)) - in_order.searchsorted(in_order)
    return places


def product_blocks(left: Sparse, right: Sparse) -> Iterator[Sparse]:
    """Yields `left @ right` in blocks of rows, each of a bounded size however dense the whole would be."""
    left, right = left.tocsr(), right.tocsr()
    block_of_row = product_row_bounds(left, right).cumsum() // _BLOCK_CELLS
    starts = [0, *(np.flatnonzero(np.diff(block_of_row)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], left.shape[0]], strict=True):
        yield left[start:end] @ right


def product_row_bounds(left: Sparse, right: Sparse) -> Ints:
    """Returns an upper bound on the number of entries in each row of the CSR product `left @ right`."""
    multiplications = np.diff(right.indptr)[left.indices]  # for each entry of `left`
    cumulative = np.concatenate([[0], multiplications.cumsum(dtype=np.int64)])
    return np.minimum(np.diff(cumulative[left.indptr]), right.shape[1])


def among(values: Ints, members: Ints) -> Mask:
    """Returns `np.isin(values, members)`, without its set-up cost, which dominates on small arrays."""
    if not len(members):
        return np.zeros(len(values), bool)
    members = np.sort(members)
    return members.take(members.searchsorted(values), mode="clip") == values


def distinct(values: Ints) -> Ints:
    """Returns `np.unique(values)` by sorting. NumPy hashes, which is far slower for millions of values."""
    values = np.sort(values)
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Returns the concatenation of `arange(start, start + length)` for each start and length."""
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
