"""Lets an algorithm answer about products that it was not fitted with, through their content neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, Product
from recommender.engine.items.index import ItemIndex
from recommender.engine.query import NO_PRODUCTS, NO_SCORES, Describe, Query, Scores
from recommender.engine.terms import Purpose, Reason

_MOST = 20  # unfitted products replaced in one query: the context's, then the latest
_DESCRIBED = 5  # of the newest events, those whose product may be new, and so is worth a look-up


@dataclass(frozen=True, eq=False)
class ColdStartQuery:
    """A query as it was asked, and as the scorer gets it, with a content neighbour for each unfitted product.

    In `Scores.because`, -2 - n stands for the nth unfitted product.
    """

    asked: Query
    query: Query
    unfitted: Sequence[str] = ()
    stands_for: Mapping[int, int] = field(default_factory=dict)  # by neighbour, as in `because`
    alike: Scores = NO_SCORES  # the neighbours of the context's unfitted products

    @classmethod
    def with_neighbours(
        cls, asked: Query, keys: list[str], describe: Describe | None, items: ItemIndex
    ) -> Self:
        """`keys` names the product of each event of the history, then those of the context."""
        events = len(asked.history)
        products = np.concatenate([asked.history.product, asked.context])
        is_known = (products >= 0) & (products < items.fitted)
        rows: dict[str, list[int]] = {}
        if not asked.purpose.is_own_history:
            for row in np.flatnonzero(~is_known)[::-1].tolist():
                rows.setdefault(keys[row], []).append(row)

        unfitted = list(rows)[:_MOST]
        recent = (key for key in unfitted if rows[key][0] >= events - _DESCRIBED)
        unknown = [key for key in recent if products[rows[key][0]] < 0]
        by_key = describe(unknown) if describe and unknown else {}
        placed, known = np.where(is_known, products, -1), set(products[is_known].tolist())
        stands_for: dict[int, int] = {}
        alike = [NO_SCORES]
        for number, key in enumerate(unfitted):
            newest = rows[key][0]
            like, cosine = _content_neighbours(products[newest], by_key.get(key), items, asked.count)
            # One neighbour: several would pass for a whole basket on one theme.
            for neighbour in like[:1].tolist():
                placed[rows[key]] = neighbour
                if neighbour not in known:
                    stands_for[neighbour] = -2 - number
            if newest >= events:
                alike.append(Scores.of(like, cosine, Reason.ALIKE, -2 - number))

        history = replace(asked.history, product=placed[:events])[placed[:events] >= 0]
        given = np.unique(placed[events:])
        query = replace(asked, history=history, context=given[given >= 0])
        return cls(asked, query, unfitted, stands_for, Scores.joined(alike).best(asked.count))

    def restored(self, scores: Scores, items: ItemIndex) -> Scores:
        """Returns the scorer's list as an answer to what was asked. No reason names a mere neighbour."""
        if self.query is self.asked:
            return scores
        named = np.where(scores.reason == Reason.OWN, scores.product, scores.because)
        replaced = np.array([self.stands_for.get(one, 0) for one in named.tolist()], np.int32)
        reason = np.where(np.isin(scores.reason, [Reason.OWN, Reason.ALIKE]), Reason.ALIKE, Reason.FOLLOWS)
        scores = replace(
            scores,
            reason=np.where(replaced, reason, scores.reason),
            because=np.where(replaced, replaced, scores.because),
        )
        if self.asked.purpose is Purpose.SIMILAR:
            scores = Scores.joined([self.alike, scores])
            scores = scores[np.sort(np.unique(scores.product, return_index=True)[1])]
        return scores[items.allows(scores.product, self.asked)][: self.asked.count]


def unfitted_key(because: int, unfitted: Sequence[str]) -> str:
    """Returns the key of the unfitted product that a negative `because` stands for, if any."""
    return unfitted[-2 - because] if because < -1 else ""


def _content_neighbours(
    position: int, description: Product | None, items: ItemIndex, count: int
) -> tuple[Ints, Floats]:
    if position >= 0:
        return items.new_items.like(position)
    return items.text_index.like(description, count) if description else (NO_PRODUCTS, NO_SCORES.score)
