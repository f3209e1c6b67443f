"""The default algorithm: a two-stage recommender that retrieves candidates and then ranks them.

A query passes through `retrieval`, `features` and `ranking`, which `scorer` joins. `training` builds
what they read. Each of those imports only the ones named before it.
"""

from dataclasses import dataclass

from recommender.engine.algorithms.auto.scorer import AutoScorer
from recommender.engine.algorithms.base import Algorithm, MissingDataError, Progress, silent
from recommender.engine.data import Dataset
from recommender.engine.threads import limit_threads


@dataclass(frozen=True, kw_only=True)
class Auto(Algorithm):
    title = "Automatic"
    good_for = (
        "Nearly every shop. It learns from your own history how to mix orders, browsing, product texts "
        "and trends, and needs no settings."
    )
    scorer = AutoScorer
    needs = ()

    def check(self, data: Dataset) -> None:
        if not data.products:
            raise MissingDataError(f"{self.title} needs products. The shop has none yet.")

    def fit(self, data: Dataset, progress: Progress = silent) -> AutoScorer:
        # Imported here, as it loads scipy and scikit-learn, which serving does without.
        from recommender.engine.algorithms.auto.training.pipeline import train

        with limit_threads():
            return train(data, progress)
