"""Two ways to join item CF and content."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Progress, Rater, Ratings, Scorer, setting
from recommender.engine.algorithms.content import content_links
from recommender.engine.algorithms.item_cf import Collaborative
from recommender.engine.algorithms.links import Links, summed, weighted_mean
from recommender.engine.data import Dataset, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.items.index import has_repeats, unwanted
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_SPARE = 20  # for the products that the caller then rules out


@dataclass(frozen=True, eq=False)
class Blend(Rater):
    """Scores by one similarity: `share` of item CF's, and the rest of content's.

    A score is a plain sum of similarities, so each table can be summed apart, and then still tells
    which of them is the reason.
    """

    collaborative: Links
    content: Links
    share: float

    def score(self, query: Query) -> Scores:
        products, weights = interests(query)
        scores = summed(
            *(links.spread(products, weights * share, query.purpose) for links, share in self._parts)
        )
        return scores[scores.score > 0]

    def rate(self, query: Query, products: Ints) -> Ratings:
        opinions = Interactions.of(query.history)
        first, second = (
            np.array(links.rating_sums(opinions, products)) * share for links, share in self._parts
        )
        return Ratings(weighted_mean(*(first + second)))

    @property
    def _parts(self) -> list[tuple[Links, float]]:
        return [(self.collaborative, self.share), (self.content, 1 - self.share)]


@dataclass(frozen=True, eq=False)
class Relay(Scorer):
    """Item CF picks some products, and content adds some for each. Longer lists repeat the round."""

    collaborative: Links
    content: Links
    picks: int
    additions: int
    repeats: bool  # whether the person's own products may be picked

    def score(self, query: Query) -> Scores:
        known = set(unwanted(query, self.repeats).tolist())
        found = self.collaborative.score(query)
        found = found[~np.isin(found.product, list(known))].best(query.count + _SPARE)
        picks = list(zip(found.product.tolist(), found.reason.tolist(), found.because.tolist(), strict=True))
        listed: dict[int, tuple[int, int]] = {}
        while len(listed) < query.count + _SPARE and (
            picks := [one for one in picks if one[0] not in listed]
        ):
            chosen = {product: (reason, because) for product, reason, because in picks[: self.picks]}
            listed |= chosen
            for pick in chosen:
                new = [one for one in self._alike(pick) if one not in listed and one not in known]
                listed |= dict.fromkeys(new[: self.additions], (Reason.ALIKE, pick))
        reason, because = np.array(list(listed.values()), np.int32).reshape(-1, 2).T
        return Scores.of(np.array(list(listed), np.int32), 1 / np.arange(1, len(listed) + 1), reason, because)

    def _alike(self, product: int) -> list[int]:
        table = self.content.table
        return table.neighbour[product, table.weight[product] > 0].tolist()


@dataclass(frozen=True, kw_only=True)
class Hybrid(Collaborative):
    needs = (Need.CO_OCCURRENCE, Need.TEXT)
    reads_reviews = True

    def both(self, data: Dataset, progress: Progress) -> tuple[Links, Links]:
        return self.links(data), content_links(data, self.neighbours, progress)


@dataclass(frozen=True, kw_only=True)
class WeightedHybrid(Hybrid):
    title = "Weighted hybrid"
    good_for = (
        "Item-based collaborative filtering with a little keyword similarity mixed in, so that products "
        "with few buyers or none can be recommended too."
    )
    scorer = Blend

    share: float = setting(
        0.95, "Share of collaborative filtering", "Keywords make up the rest.", low=0, high=1
    )

    def learn(self, data: Dataset, progress: Progress) -> Blend:
        return Blend(*self.both(data, progress), self.share)


@dataclass(frozen=True, kw_only=True)
class MetaHybrid(Hybrid):
    title = "Meta-level hybrid"
    good_for = (
        "A few products that customers point to, each followed by others like it. It shows more of the "
        "catalogue, at a cost in accuracy."
    )
    scorer = Relay

    picks: int = setting(2, "Picks", "Products that collaborative filtering picks at a time.", low=1, high=20)
    additions: int = setting(3, "Additions", "Products that keywords add for each pick.", low=1, high=20)

    def learn(self, data: Dataset, progress: Progress) -> Relay:
        return Relay(*self.both(data, progress), self.picks, self.additions, has_repeats(data))
