"""Content-based recommendation: products are similar when their keywords are."""

from dataclasses import dataclass

from recommender.engine.algorithms.base import Algorithm, MissingDataError, Progress, setting, silent
from recommender.engine.algorithms.links import Links
from recommender.engine.data import Dataset
from recommender.engine.terms import Need, Reason


@dataclass(frozen=True, kw_only=True)
class Content(Algorithm):
    """A customer is the weighted sum of their products' vectors, so the cosine between the two ranks
    products as the weighted sum of product cosines does."""

    title = "Similar keywords"
    good_for = (
        "Products that resemble those a visitor likes, by name, description and reviews. It needs no "
        "sales, so it suits new shops and one-off products."
    )
    scorer = Links
    needs = (Need.TEXT,)
    reads_reviews = True

    neighbours: int = setting(100, "Neighbours", "Similar products kept for each product.", low=1, high=1000)

    def fit(self, data: Dataset, progress: Progress = silent) -> Links:
        links = content_links(data, self.neighbours, progress)
        if not links.table.weight.any():
            raise MissingDataError(
                f"{self.title} needs {Need.TEXT} with words that some products share and others lack."
            )
        return links


def content_links(data: Dataset, width: int, progress: Progress) -> Links:
    from recommender.engine.text.vectors import product_vectors, text_neighbours

    progress(0.0, "Extracting keywords")
    vectors = product_vectors(data)
    progress(0.6, "Comparing products")
    return Links(text_neighbours(vectors, min(width, len(data.products))), Reason.ALIKE)
