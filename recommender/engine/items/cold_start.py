"""Lets an algorithm answer about products that it was not fitted with, through their look-alikes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from recommender.engine.data import Floats, Ints, Product
from recommender.engine.items.index import ItemIndex
from recommender.engine.query import NO_PRODUCTS, NO_SCORES, Query, Scores
from recommender.engine.terms import Purpose, Reason

_MOST = 20  # strangers that are placed for one query: the context, then the latest
_DESCRIBED = 5  # of the newest events, those whose product may be new, and so is worth a look-up

Describe = Callable[[list[str]], Mapping[str, Product]]


@dataclass(frozen=True, eq=False)
class Reading:
    """A query as it was asked, and as the scorer gets it. In `because`, -2 - n is the nth stranger."""

    asked: Query
    query: Query
    strangers: Sequence[str] = ()
    stands_for: Mapping[int, int] = field(default_factory=dict)  # by stand-in: its stranger, as in `because`
    alike: Scores = NO_SCORES  # the look-alikes of the context's strangers

    @classmethod
    def with_stand_ins(
        cls, asked: Query, keys: list[str], describe: Describe | None, shelf: ItemIndex
    ) -> Self:
        """`keys` names the product of each event of the history, then those of the context."""
        events = len(asked.history)
        products = np.concatenate([asked.history.product, asked.context])
        is_known = (products >= 0) & (products < shelf.fitted)
        rows: dict[str, list[int]] = {}
        if not asked.purpose.is_own_history:
            for row in np.flatnonzero(~is_known)[::-1].tolist():
                rows.setdefault(keys[row], []).append(row)

        strangers = list(rows)[:_MOST]
        recent = (key for key in strangers if rows[key][0] >= events - _DESCRIBED)
        unknown = [key for key in recent if products[rows[key][0]] < 0]
        by_key = describe(unknown) if describe and unknown else {}
        placed, known = np.where(is_known, products, -1), set(products[is_known].tolist())
        stands_for: dict[int, int] = {}
        alike = [NO_SCORES]
        for number, key in enumerate(strangers):
            newest = rows[key][0]
            like, cosine = _look_alikes(products[newest], by_key.get(key), shelf, asked.count)
            # One stand-in: several would pass for a whole basket on one theme.
            for stand_in in like[:1].tolist():
                placed[rows[key]] = stand_in
                if stand_in not in known:
                    stands_for[stand_in] = -2 - number
            if newest >= events:
                alike.append(Scores.of(like, cosine, Reason.ALIKE, -2 - number))

        history = replace(asked.history, product=placed[:events])[placed[:events] >= 0]
        given = np.unique(placed[events:])
        query = replace(asked, history=history, context=given[given >= 0])
        return cls(asked, query, strangers, stands_for, Scores.joined(alike).best(asked.count))

    def restored(self, scores: Scores, shelf: ItemIndex) -> Scores:
        """The scorer's list, as an answer to what was asked. No stand-in's past is claimed for a stranger."""
        if self.query is self.asked:
            return scores
        named = np.where(scores.reason == Reason.OWN, scores.product, scores.because)
        stranger = np.array([self.stands_for.get(one, 0) for one in named.tolist()], np.int32)
        reason = np.where(np.isin(scores.reason, [Reason.OWN, Reason.ALIKE]), Reason.ALIKE, Reason.FOLLOWS)
        scores = replace(
            scores,
            reason=np.where(stranger, reason, scores.reason),
            because=np.where(stranger, stranger, scores.because),
        )
        if self.asked.purpose is Purpose.SIMILAR:
            scores = Scores.joined([self.alike, scores])
            scores = scores[np.sort(np.unique(scores.product, return_index=True)[1])]
        return scores[shelf.allows(scores.product, self.asked)][: self.asked.count]

    def name(self, because: int) -> str:
        """The key of the stranger that a negative `because` stands for, if any."""
        return self.strangers[-2 - because] if because < -1 else ""


def _look_alikes(
    position: int, description: Product | None, shelf: ItemIndex, count: int
) -> tuple[Ints, Floats]:
    if position >= 0:
        return shelf.arrivals.like(position)
    return shelf.lexicon.like(description, count) if description else (NO_PRODUCTS, NO_SCORES.score)
