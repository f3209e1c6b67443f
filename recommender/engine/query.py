"""What an algorithm is asked, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recommender.engine.data import Floats, History, Ints, Mask, Product, Traits, concatenated
from recommender.engine.terms import Purpose, Reason

NO_HISTORY = History.of()
NO_PRODUCTS = np.empty(0, np.int32)

Describe = Callable[[list[str]], Mapping[str, Product]]


@dataclass(frozen=True, eq=False)
class Query:
    """A request for one list, in product positions. It carries the history, so the person may be unknown."""

    purpose: Purpose
    now: float
    history: History = NO_HISTORY
    context: Ints = field(default_factory=NO_PRODUCTS.copy)  # the page's product, or the cart
    count: int = 10  # how many products the caller wants
    # (products,): if given, only these may be returned. `auto` and trending score up to `count` of them,
    # whether or not anything links them to the person.
    candidates: Mask | None = None
    excluded: Ints = field(default_factory=NO_PRODUCTS.copy)  # the caller does not want these
    traits: Traits = field(default_factory=dict)

    # Scorers ignore the rest, which `Model.answer` applies to their answer.
    shown: int = 10  # how many of the `count` products the widget holds; the others are spares
    diversity: float = 0.0  # from 0 to 1: how hard to push near-copies apart
    newcomer: bool = False  # whether this list gives one of its shown slots to a new product
    any_candidate_suits: bool = False  # whether the shop chose `candidates` for this very list
    # Only if some product was not fitted: the key of each event's product, and then those of the context.
    cold_start_keys: Sequence[str] = ()
    describe: Describe | None = None  # is asked about the keys that the model does not know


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

    def copy(self) -> Self:
        """Returns scores that own their arrays. A slice keeps the whole of its source in memory."""
        return self[np.arange(len(self))]

    def best(self, count: int) -> Self:
        return self[np.argsort(-self.score, kind="stable")[:count]]


NO_SCORES = Scores.of(NO_PRODUCTS, np.empty(0, np.float32), Reason.CATALOGUE)
