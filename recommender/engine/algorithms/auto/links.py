"""All that ties one product to another, in one table, so that a request reads each row once."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.arrays.top_k import TopKNeighbours
from recommender.engine.data import Floats, Ints

_LEVELS = 255
_BLOCK = 2048


class Source(IntEnum):
    """A way in which products are tied. There are eight, as a link keeps a byte for each in one word."""

    ORDERS = 0
    RECENT_ORDERS = 1
    CUSTOMERS = 2
    RECENTLY_NEXT = 3
    NEXT = 4
    PREVIOUS = 5
    TWO_STEPS = 6
    TEXT = 7


@dataclass(frozen=True, eq=False)
class Links:
    """A row for each product. A short row ends in links of no strength, to the product itself."""

    neighbour: Ints
    strength: Floats  # over all sources
    levels: NDArray[np.uint64]  # each source's weight is `unit` times the square of its byte
    unit: Floats  # by product and source

    @classmethod
    def of(cls, tables: Mapping[Source, TopKNeighbours], width: int) -> Self:
        size = len(tables[Source.TEXT].weight)
        links = cls(
            np.zeros((size, width), np.int32),
            np.zeros((size, width), np.float32),
            np.zeros((size, width), np.uint64),
            np.column_stack([tables[source].weight[:, 0] for source in Source]) / _LEVELS**2,
        )
        for start in range(0, size, _BLOCK):
            links._merge(tables, slice(start, start + _BLOCK))
        np.copyto(links.neighbour, np.arange(size, dtype=np.int32)[:, None], where=links.strength == 0)
        return links

    def _merge(self, tables: Mapping[Source, TopKNeighbours], rows: slice) -> None:
        neighbour = np.hstack([tables[source].neighbour[rows] for source in Source])
        weights = [tables[source].weight[rows] for source in Source]
        shares = [weight / np.maximum(weight[:, :1], 1e-30) for weight in weights]
        levels = np.hstack(
            [np.rint(np.sqrt(share) * _LEVELS).astype(np.uint64) << 8 * n for n, share in enumerate(shares)]
        )
        # A source that spreads itself evenly over many neighbours says little of each.
        strength = np.hstack([share / np.sqrt(1 + share.sum(1, keepdims=True)) for share in shares])

        order = np.argsort(neighbour, axis=1) + np.arange(0, neighbour.size, neighbour.shape[1])[:, None]
        neighbour = neighbour.take(order)
        starts = np.flatnonzero(np.diff(neighbour, axis=1, prepend=-1))
        summed, packed = np.zeros_like(strength), np.zeros_like(levels)
        summed.put(starts, np.add.reduceat(strength.take(order.ravel()), starts))
        packed.put(starts, np.add.reduceat(levels.take(order.ravel()), starts))
        best = np.argsort(-summed, axis=1)[:, : self.neighbour.shape[1]]
        for kept, merged in (self.neighbour, neighbour), (self.strength, summed), (self.levels, packed):
            kept[rows] = np.take_along_axis(merged, best, 1)

    def weights(self, seeds: Ints, column: Ints, size: int) -> Floats:
        """Weights by source, seed and candidate. `column` is each link's candidate, or `size` for none."""
        levels = np.zeros((len(seeds), size + 1), np.uint64)
        levels.ravel()[column + np.arange(0, levels.size, size + 1)[:, None]] = self.levels.take(seeds, 0)
        by_source = levels.view(np.uint8).reshape(len(seeds), size + 1, len(Source)).transpose(2, 0, 1)
        weights = by_source.astype(np.float32, order="C")
        return np.square(weights, out=weights)
