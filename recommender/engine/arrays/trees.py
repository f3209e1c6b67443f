"""Boosted trees as arrays, evaluated with numpy alone: importing XGBoost costs a web worker 100 MB."""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.engine.data import Floats, Ints

_WORD = 64


@dataclass(frozen=True, eq=False)
class Forest:
    """Complete binary trees of at most 8 levels, which all candidates descend together, a bit each.

    Many nodes ask the same question ("is this feature at least that?"), so each is asked once. Node
    `n` of level `d` leads to node `n` of the next level on a no, and to node `n + 2**d` on a yes.
    """

    feature: Ints  # by question
    threshold: Floats  # by question, as a column
    question: Ints  # by node, level after level, and tree
    leaf: Floats  # by tree and leaf

    @classmethod
    def of(cls, booster: Any, depth: int) -> Self:
        """The trees of an XGBoost model that was fitted with no missing values."""
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        questions = {(0, np.inf): 0}
        question = np.zeros((2**depth - 1, len(trees)), np.intp)
        leaf = np.zeros((len(trees), 2**depth), np.float32)
        for number, tree in enumerate(trees):
            pending = [(0, 0, 0)]
            for node, level, place in pending:
                value = tree["split_conditions"][node]
                if tree["left_children"][node] < 0:
                    leaf[number, place] = value
                    continue
                asked = questions.setdefault((tree["split_indices"][node], value), len(questions))
                question[2**level - 1 + place, number] = asked
                pending.append((tree["left_children"][node], level + 1, place))
                pending.append((tree["right_children"][node], level + 1, place + 2**level))
        feature, threshold = zip(*questions, strict=True)
        return cls(np.array(feature, np.intp), np.array(threshold, np.float32)[:, None], question, leaf)

    def predict(self, features: Floats) -> Floats:
        """The summed leaves for each column of `features`."""
        return self.leaves(features).sum(0)

    def leaves(self, features: Floats) -> Floats:
        """By tree and column of `features`: the value of the leaf that it reaches."""
        size = features.shape[1]
        trees, leaves = self.leaf.shape
        padded = np.zeros((len(features), size + -size % _WORD), np.float32)
        padded[:, :size] = features
        answers = np.packbits(padded.take(self.feature, 0) >= self.threshold).view(np.uint64)
        yes = answers.reshape(len(self.feature), -1).take(self.question, 0)

        depth = leaves.bit_length() - 1
        here = np.empty((leaves, *yes.shape[1:]), np.uint64)
        turns = np.empty((depth, *yes.shape[1:]), np.uint64)
        here[0] = ~np.uint64(0)
        for level in range(depth):
            nodes = 1 << level
            turned = np.bitwise_and(here[:nodes], yes[nodes - 1 : 2 * nodes - 1], out=here[nodes : 2 * nodes])
            here[:nodes] ^= turned
            np.bitwise_or.reduce(turned, out=turns[level])

        # Eight candidates to a word, a byte each: a shift moves all eight turns to their level's bit.
        bits = np.unpackbits(turns.view(np.uint8)).view(np.uint64).reshape(depth, -1)
        bits <<= np.arange(depth, dtype=np.uint64)[:, None]
        place = np.bitwise_or.reduce(bits).view(np.uint8).reshape(trees, -1).astype(np.intp)
        place += np.arange(0, trees * leaves, leaves)[:, None]
        return self.leaf.take(place, mode="wrap")[:, :size]
