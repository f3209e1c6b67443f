import os
from dataclasses import dataclass
from pathlib import Path
from time import sleep

import numpy as np

from recommender.engine.algorithms.base import Algorithm, Scorer, silent
from recommender.engine.query import NO_SCORES, Scores
from recommender.engine.terms import Purpose, Reason

FOLDER = Path(os.environ["DRILL"])


@dataclass(frozen=True, eq=False)
class OneRange(Scorer):
    product: np.ndarray

    def score(self, query):
        if query.purpose not in Drill.purposes:
            return NO_SCORES  # so that no drill is worse than another, and kept back
        if (FOLDER / "slow").exists():
            sleep(0.15)
        return Scores.of(self.product, np.ones(len(self.product)), Reason.CATALOGUE)

    def notes(self):
        return {"validation": {}}  # so that one training is one fit


@dataclass(frozen=True, kw_only=True)
class Drill(Algorithm):
    """Recommends the products of the range that the file "range" names, so a list tells its model."""

    title = good_for = "Drill"
    scorer = OneRange
    purposes = (Purpose.TRENDING,)

    def fit(self, data, progress=silent):
        with (FOLDER / "fits").open("a") as fits:
            print(os.getpid(), file=fits)
        while (FOLDER / "hold").exists():
            sleep(0.05)
        name = (FOLDER / "range").read_text().title()
        return OneRange(np.flatnonzero([product.title.startswith(name) for product in data.products]))
