"""Boosted trees as arrays, evaluated with numpy alone: importing XGBoost costs a web worker 100 MB."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recommender.engine.data import Floats, Ints

_WORD_BITS = 64


@dataclass(frozen=True, eq=False)
class Forest:
    """Complete binary trees of at most 8 levels, evaluated bit-parallel: each candidate is one bit.

    A split is a test "feature ≥ threshold". Many nodes share a split, so each is evaluated once. Node
    `n` of level `d` leads to node `n` of the next level if its test fails, and to `n + 2**d` if it holds.
    """

    feature: Ints  # (splits,)
    threshold: Floats  # (splits, 1)
    node_split: Ints  # (nodes, trees), with the nodes level after level
    leaf: Floats  # (trees, leaves)

    @classmethod
    def of(cls, booster: Any, depth: int) -> Self:
        """Converts an XGBoost model that was fitted with no missing values."""
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        # Split 0 never holds. It fills the nodes below a leaf that XGBoost put above the last level.
        splits = {(0, np.inf): 0}
        node_split = np.zeros((2**depth - 1, len(trees)), np.intp)
        leaf = np.zeros((len(trees), 2**depth), np.float32)
        for number, tree in enumerate(trees):
            pending = [(0, 0, 0)]  # XGBoost's node number, its level, and its position in that level
            for node, level, position in pending:
                value = tree["split_conditions"][node]  # a threshold, or a leaf's value
                if tree["left_children"][node] < 0:
                    leaf[number, position] = value
                    continue
                split = splits.setdefault((tree["split_indices"][node], value), len(splits))
                node_split[2**level - 1 + position, number] = split
                pending.append((tree["left_children"][node], level + 1, position))
                pending.append((tree["right_children"][node], level + 1, position + 2**level))
        feature, threshold = zip(*splits, strict=True)
        return cls(np.array(feature, np.intp), np.array(threshold, np.float32)[:, None], node_split, leaf)

    def predict(self, features: Floats) -> Floats:
        """Returns (candidates,): the sum over the trees. `features` is (features, candidates)."""
        return self.leaves(features).sum(0)

    def leaves(self, features: Floats) -> Floats:
        """Returns (trees, candidates): the value of the leaf that each candidate reaches."""
        tree_count, leaf_count = self.leaf.shape
        went_right = self._descend(self._test_nodes(features))
        depth = len(went_right)
        # A leaf's number has bit d set if the path went right at level d. Unpacked, each candidate is a
        # byte, so one 64-bit shift moves the bits of eight candidates into place.
        bits = np.unpackbits(went_right.view(np.uint8)).view(np.uint64).reshape(depth, -1)
        bits <<= np.arange(depth, dtype=np.uint64)[:, None]
        reached = np.bitwise_or.reduce(bits).view(np.uint8).reshape(tree_count, -1).astype(np.intp)
        reached += np.arange(0, tree_count * leaf_count, leaf_count)[:, None]  # into the flattened leaves
        return self.leaf.take(reached, mode="wrap")[:, : features.shape[1]]

    def _test_nodes(self, features: Floats) -> NDArray[np.uint64]:
        """Returns (nodes, trees, words): a bit for each candidate, set where the node's test holds."""
        candidate_count = features.shape[1]
        padded = np.zeros((len(features), candidate_count + -candidate_count % _WORD_BITS), np.float32)
        padded[:, :candidate_count] = features
        holds = np.packbits(padded.take(self.feature, 0) >= self.threshold).view(np.uint64)
        return holds.reshape(len(self.feature), -1).take(self.node_split, 0)

    def _descend(self, holds: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Returns (levels, trees, words): a bit for each candidate, set where its path goes right."""
        leaf_count = self.leaf.shape[1]
        depth = leaf_count.bit_length() - 1
        at_node = np.empty((leaf_count, *holds.shape[1:]), np.uint64)  # of the current level
        at_node[0] = ~np.uint64(0)
        went_right = np.empty((depth, *holds.shape[1:]), np.uint64)
        for level in range(depth):
            nodes = 1 << level
            right_children = at_node[nodes : 2 * nodes]
            np.bitwise_and(at_node[:nodes], holds[nodes - 1 : 2 * nodes - 1], out=right_children)
            at_node[:nodes] ^= right_children
            np.bitwise_or.reduce(right_children, out=went_right[level])
        return went_right
