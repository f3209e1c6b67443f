"""The meta-level hybrid: item CF picks a few products, and content adds similar ones for each."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.algorithms.base import Progress, Scorer, setting
from recommender.engine.algorithms.common.item_knn import ItemKNNScorer
from recommender.engine.algorithms.content import fit_content
from recommender.engine.algorithms.item_cf import ItemBased
from recommender.engine.data import Dataset
from recommender.engine.items.index import has_repeats, unwanted
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need, Reason

_SPARE = 20  # extra products, in place of those that the caller filters out


@dataclass(frozen=True, eq=False)
class MetaHybridScorer(Scorer):
    """Builds a list in rounds of `picks` collaborative products, then `additions` by content for each."""

    collaborative: ItemKNNScorer
    content: ItemKNNScorer
    picks: int
    additions: int
    repeats: bool  # whether the visitor's own purchases may be picked

    def score(self, query: Query) -> Scores:
        length = query.count + _SPARE
        excluded = set(unwanted(query, self.repeats).tolist())
        candidates = self._collaborative_candidates(query, excluded, length)

        listed: dict[int, tuple[int, int]] = {}  # each product's reason and `because`, in list order
        while len(listed) < length:
            picks = [product for product in candidates if product not in listed][: self.picks]
            if not picks:
                break
            for pick in picks:
                listed[pick] = candidates[pick]
            for pick in picks:
                for addition in self._additions_for(pick, excluded | listed.keys()):
                    listed[addition] = (Reason.ALIKE, pick)

        products = np.array(list(listed), np.int32)
        reason, because = np.array(list(listed.values()), np.int32).reshape(-1, 2).T
        reciprocal_ranks = 1 / np.arange(1, len(products) + 1)
        return Scores.of(products, reciprocal_ranks, reason, because)

    def _collaborative_candidates(
        self, query: Query, excluded: set[int], count: int
    ) -> dict[int, tuple[int, int]]:
        """Returns item CF's best products, in order, each with its reason and `because`."""
        scores = self.collaborative.score(query)
        scores = scores[~np.isin(scores.product, list(excluded))].best(count)
        explanations = zip(scores.reason.tolist(), scores.because.tolist(), strict=True)
        return dict(zip(scores.product.tolist(), explanations, strict=True))

    def _additions_for(self, pick: int, taken: set[int]) -> list[int]:
        table = self.content.neighbours
        similar = table.neighbour[pick, table.weight[pick] > 0].tolist()
        return [product for product in similar if product not in taken][: self.additions]


@dataclass(frozen=True, kw_only=True)
class MetaHybrid(ItemBased):
    title = "Meta-level hybrid"
    good_for = (
        "A few products that customers point to, each followed by others like it. It shows more of the "
        "catalogue, at a cost in accuracy."
    )
    scorer = MetaHybridScorer
    needs = (Need.CO_OCCURRENCE, Need.TEXT)
    reads_reviews = True

    picks: int = setting(2, "Picks", "Products that collaborative filtering picks at a time.", low=1, high=20)
    additions: int = setting(3, "Additions", "Products that keywords add for each pick.", low=1, high=20)

    def learn(self, data: Dataset, progress: Progress) -> MetaHybridScorer:
        collaborative = self.fit_collaborative(data)
        content = fit_content(data, self.neighbours, progress)
        return MetaHybridScorer(collaborative, content, self.picks, self.additions, has_repeats(data))
