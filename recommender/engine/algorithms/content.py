"""Content-based recommendation: products are similar when their keywords are."""

from dataclasses import dataclass

from recommender.engine.algorithms.base import Algorithm, MissingDataError, Progress, setting, silent
from recommender.engine.algorithms.common.item_knn import ItemKNNScorer
from recommender.engine.data import Dataset
from recommender.engine.terms import Need, Reason


@dataclass(frozen=True, kw_only=True)
class Content(Algorithm):
    """Ranks products by their cosine with the visitor's profile, the weighted sum of their products.

    That order is the order of the weighted sum of product-to-product cosines, so no profile is built.
    """

    title = "Similar keywords"
    good_for = (
        "Products that resemble those a visitor likes, by name, description and reviews. It needs no "
        "sales, so it suits new shops and one-off products."
    )
    scorer = ItemKNNScorer
    needs = (Need.TEXT,)
    reads_reviews = True

    neighbours: int = setting(100, "Neighbours", "Similar products kept for each product.", low=1, high=1000)

    def fit(self, data: Dataset, progress: Progress = silent) -> ItemKNNScorer:
        scorer = fit_content(data, self.neighbours, progress)
        if not scorer.neighbours.weight.any():
            raise MissingDataError(
                f"{self.title} needs {Need.TEXT} with words that some products share and others lack."
            )
        return scorer


def fit_content(data: Dataset, neighbour_count: int, progress: Progress) -> ItemKNNScorer:
    """Finds each product's neighbours by the cosine of their TF-IDF keyword vectors."""
    from recommender.engine.text.tf_idf import text_neighbours
    from recommender.engine.text.vectors import product_vectors

    progress(0.0, "Extracting keywords")
    vectors = product_vectors(data)
    progress(0.6, "Comparing products")
    neighbours = text_neighbours(vectors, min(neighbour_count, len(data.products)))
    return ItemKNNScorer(neighbours, Reason.ALIKE)
