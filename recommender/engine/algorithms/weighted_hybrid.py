"""The weighted hybrid: product similarity is a weighted sum of item CF's and content's."""

from dataclasses import dataclass

from recommender.engine.algorithms.base import Progress, Rater, Ratings, setting
from recommender.engine.algorithms.common.item_knn import ItemKNNScorer, weighted_mean
from recommender.engine.algorithms.common.scores import add_scores
from recommender.engine.algorithms.content import fit_content
from recommender.engine.algorithms.item_cf import ItemBased
from recommender.engine.data import Dataset, Ints
from recommender.engine.interactions import Interactions, interests
from recommender.engine.query import Query, Scores
from recommender.engine.terms import Need


@dataclass(frozen=True, eq=False)
class WeightedHybridScorer(Rater):
    """Scores by the similarity `share` · collaborative + (1 − `share`) · content.

    A score is linear in the similarities, so the two parts are summed separately. The greater part
    gives the reason.
    """

    collaborative: ItemKNNScorer
    content: ItemKNNScorer
    share: float

    def score(self, query: Query) -> Scores:
        seeds, weights = interests(query)
        collaborative = self.collaborative.score_seeds(seeds, weights * self.share, query.purpose)
        content = self.content.score_seeds(seeds, weights * (1 - self.share), query.purpose)
        scores = add_scores(collaborative, content)
        return scores[scores.score > 0]

    def rate(self, query: Query, products: Ints) -> Ratings:
        visitor = Interactions.of(query.history)
        cf_totals, cf_weights = self.collaborative.rating_sums(visitor, products)
        content_totals, content_weights = self.content.rating_sums(visitor, products)
        totals = self.share * cf_totals + (1 - self.share) * content_totals
        weights = self.share * cf_weights + (1 - self.share) * content_weights
        return Ratings(weighted_mean(totals, weights))


@dataclass(frozen=True, kw_only=True)
class WeightedHybrid(ItemBased):
    title = "Weighted hybrid"
    good_for = (
        "Item-based collaborative filtering with a little keyword similarity mixed in, so that products "
        "with few buyers or none can be recommended too."
    )
    scorer = WeightedHybridScorer
    needs = (Need.CO_OCCURRENCE, Need.TEXT)
    reads_reviews = True

    share: float = setting(
        0.95, "Share of collaborative filtering", "Keywords make up the rest.", low=0, high=1
    )

    def learn(self, data: Dataset, progress: Progress) -> WeightedHybridScorer:
        collaborative = self.fit_collaborative(data)
        content = fit_content(data, self.neighbours, progress)
        return WeightedHybridScorer(collaborative, content, self.share)
