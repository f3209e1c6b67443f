"""The item-to-item graph: every source's neighbours in one table, so that a request reads each row once."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.arrays.top_k import TopKNeighbours
from recommender.engine.data import Floats, Ints

_MAX_LEVEL = 255
_BLOCK_ROWS = 512
_TEXT_STRENGTH = 2  # text is one type of edge, against seven that overlap


class EdgeType(IntEnum):
    """A way in which two products are related. There are eight, as an edge has one byte for each."""

    SAME_ORDER = 0
    SAME_RECENT_ORDER = 1
    SAME_CUSTOMER = 2
    DIRECTLY_NEXT = 3
    NEXT = 4
    PREVIOUS = 5
    TWO_HOPS = 6
    TEXT = 7


@dataclass(frozen=True, eq=False)
class ItemGraph:
    """Each product's strongest edges. A short row is padded with zero-strength edges to the product itself.

    The weight of one type of edge is quantised: it is `scale` times the square of its byte in `levels`.
    """

    neighbour: Ints  # (products, width)
    strength: Floats  # (products, width), summed over the edge types
    levels: NDArray[np.uint64]  # (products, width)
    scale: Floats  # (products, edge types)

    @classmethod
    def of(cls, tables: Mapping[EdgeType, TopKNeighbours], confidence: Floats, width: int) -> Self:
        """Merges a table of neighbours for each edge type, and keeps `width` edges for each product.

        `confidence` (products,) is from 0 to 1. It weakens the edges that come from a product's events,
        so that text leads until there are enough of those.
        """
        size = len(tables[EdgeType.TEXT].weight)
        best_weights = np.column_stack([tables[edge_type].weight[:, 0] for edge_type in EdgeType])
        graph = cls(
            neighbour=np.zeros((size, width), np.int32),
            strength=np.zeros((size, width), np.float32),
            levels=np.zeros((size, width), np.uint64),
            scale=best_weights / _MAX_LEVEL**2,
        )
        # Products with few events have few edges. In blocks of their own, they skip the empty columns.
        by_confidence = np.argsort(confidence, kind="stable")
        for start in range(0, size, _BLOCK_ROWS):
            graph._fill_rows(tables, confidence, by_confidence[start : start + _BLOCK_ROWS])
        np.copyto(graph.neighbour, np.arange(size, dtype=np.int32)[:, None], where=graph.strength == 0)
        return graph

    def _fill_rows(self, tables: Mapping[EdgeType, TopKNeighbours], confidence: Floats, rows: Ints) -> None:
        neighbours, levels, strengths = [], [], []
        for edge_type in EdgeType:
            weight = tables[edge_type].weight[rows]
            if edge_type is not EdgeType.TEXT:  # one table stays whole, so that every row can be filled
                weight = weight[:, : np.count_nonzero(weight.any(0))]
            relative = weight / np.maximum(weight[:, :1], 1e-30)
            level = np.rint(np.sqrt(relative) * _MAX_LEVEL).astype(np.uint64)
            neighbours.append(tables[edge_type].neighbour[rows, : weight.shape[1]])
            levels.append(level << 8 * edge_type.value)
            # Weight that is spread evenly over many neighbours says little about each of them.
            strength = relative / np.sqrt(1 + relative.sum(1, keepdims=True))
            if edge_type is EdgeType.TEXT:
                strengths.append(strength * _TEXT_STRENGTH)
            else:
                strengths.append(strength * confidence[rows, None])
        neighbour, level, strength = np.hstack(neighbours), np.hstack(levels), np.hstack(strengths)

        # Sorting each row brings the edges to one neighbour together. The first of them takes their sum.
        row_offsets = np.arange(0, neighbour.size, neighbour.shape[1])[:, None]
        order = np.argsort(neighbour, axis=1) + row_offsets
        neighbour = neighbour.take(order)
        starts = np.flatnonzero(np.diff(neighbour, axis=1, prepend=-1))
        summed_strength, summed_level = np.zeros_like(strength), np.zeros_like(level)
        summed_strength.put(starts, np.add.reduceat(strength.take(order.ravel()), starts))
        summed_level.put(starts, np.add.reduceat(level.take(order.ravel()), starts))

        best = np.argsort(-summed_strength, axis=1)[:, : self.neighbour.shape[1]]
        self.neighbour[rows] = np.take_along_axis(neighbour, best, 1)
        self.strength[rows] = np.take_along_axis(summed_strength, best, 1)
        self.levels[rows] = np.take_along_axis(summed_level, best, 1)

    def edge_weights(self, seeds: Ints, column: Ints, size: int) -> Floats:
        """Returns the weights from seeds to `size` candidates, in units of each seed's `scale`.

        `column` (seeds, width) holds the candidate that each edge leads to, or `size` for none. The result
        has the shape (edge types, seeds, size + 1).
        """
        levels = np.zeros((len(seeds), size + 1), np.uint64)
        row_offsets = np.arange(0, levels.size, size + 1)[:, None]
        levels.ravel()[column + row_offsets] = self.levels.take(seeds, 0)
        by_type = levels.view(np.uint8).reshape(len(seeds), size + 1, len(EdgeType)).transpose(2, 0, 1)
        weights = by_type.astype(np.float32, order="C")
        return np.square(weights, out=weights)
