"""What an algorithm is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recommender.engine.data import Floats, History, Ints, Mask, Traits, concatenated
from recommender.engine.terms import Purpose, Reason

NO_HISTORY = History.of()
NO_PRODUCTS = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Query:
    """A request for one list. It carries the person's history, so they need not be known to the model."""

    purpose: Purpose
    now: float
    history: History = NO_HISTORY
    context: Ints = field(default_factory=NO_PRODUCTS.copy)  # the page's product, or the cart
    count: int = 10  # how many products the caller wants
    category: str = ""  # keeps to products that have this among their categories
    traits: Traits = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Scores:
    """Distinct products, each with a score and a reason. A higher score is better."""

    product: Ints
    score: Floats
    reason: Ints
    because: Ints  # the product that the reason names, or -1

    @classmethod
    def of(cls, product: Ints, score: Floats, reason: Reason | Ints, because: Ints | int = -1) -> Self:
        size = len(product)
        return cls(product, score, np.full(size, reason, np.int8), np.full(size, because, np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return concatenated(cls, parts)

    def __len__(self) -> int:
        return len(self.product)

    def __getitem__(self, rows: Mask | Ints | slice) -> Self:
        return type(self)(self.product[rows], self.score[rows], self.reason[rows], self.because[rows])

    def best(self, count: int) -> Self:
        return self[np.argsort(-self.score, kind="stable")[:count]]


NO_SCORES = Scores.of(NO_PRODUCTS, np.empty(0, np.float32), Reason.CATALOGUE)
