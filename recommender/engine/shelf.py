"""What every model knows of the products, whichever algorithm made it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.data import Dataset
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Purpose
from recommender.engine.vocabulary import Vocabulary

RARE_REPEATS = 0.01


@dataclass(frozen=True, eq=False)
class Shelf:
    vocabulary: Vocabulary
    fitted: int  # products from this position on came with a refresh
    repeat_share: float  # of the outcomes, those that the same customer had before

    @classmethod
    def of(cls, data: Dataset) -> Self:
        outcomes = data.events[data.events.is_outcome]
        pairs = np.unique(outcomes.customer.astype(np.int64) * len(data.products) + outcomes.product)
        repeat_share = 1 - len(pairs) / len(outcomes) if len(outcomes) else 0.0
        return cls(Vocabulary.of(product.key for product in data.products), len(data.products), repeat_share)

    def extended(self, news: Dataset) -> Self:
        if len(news.products) == len(self.vocabulary):
            return self
        return replace(self, vocabulary=Vocabulary.of(product.key for product in news.products))

    def allowed(self, scores: Scores, query: Query) -> Scores:
        """Drops the context, what the person dislikes, and what they would not want again."""
        history = query.history
        unwanted = history.shows_dislike | (query.purpose is Purpose.DISCOVER)
        if query.purpose is Purpose.FOR_YOU and self.repeat_share < RARE_REPEATS:
            unwanted |= history.is_outcome | ~history.shows_interest
        return scores[~np.isin(scores.product, np.concatenate([query.context, history.product[unwanted]]))]
