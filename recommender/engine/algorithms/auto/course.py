"""Gathers one purpose's lessons, trains its ranker, and examines it beside the fixed blends."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.boosting import boost
from recommender.engine.algorithms.auto.candidates import Candidates
from recommender.engine.algorithms.auto.examples import Examples
from recommender.engine.algorithms.auto.features import features_of
from recommender.engine.algorithms.auto.knowledge import Knowledge
from recommender.engine.algorithms.auto.lessons import Lesson, Period
from recommender.engine.algorithms.auto.network import Network
from recommender.engine.algorithms.auto.scorer import Ranker
from recommender.engine.data import Floats
from recommender.engine.evaluation.metrics import standard_error, summary
from recommender.engine.terms import Purpose

_LESSONS = 30_000  # that are tried
_EXAMPLES = 10_000  # that are kept: those with a wanted product among the candidates
_EXAMPLES_A_PRODUCT = 5  # a small catalogue is soon learnt
_FEWEST_EXAMPLES = 200
_OLDER = 0.7  # a period's weight, against the next one's
_CASES = 600
_FEWEST_CASES = 20
_EXAMINED = 5  # one in so many of the latest period's customers is kept for the exam
_DISCOUNT = 1 / np.log2(np.arange(10) + 2)


@dataclass(frozen=True, eq=False)
class Case:
    """A lesson as a ranker sees it."""

    features: Floats
    gain: Floats  # by candidate, as a share of the best possible list's discounted gain

    @classmethod
    def of(cls, lesson: Lesson, knowledge: Knowledge) -> Self | None:
        """None where no candidate was wanted: then every order is as good."""
        found = Candidates.of(knowledge, lesson.query, knowledge.demand.popular)
        place = lesson.wanted.searchsorted(found.product).clip(max=len(lesson.wanted) - 1)
        gain = (lesson.wanted[place] == found.product) * lesson.gain[place]
        if not gain.any():
            return None
        return cls(features_of(found, knowledge), gain / _discounted(np.sort(lesson.gain)[::-1]))

    def ndcg(self, ranker: Ranker) -> float:
        return _discounted(self.gain[ranker.best(self.features, len(_DISCOUNT))[0]])


@dataclass(frozen=True, eq=False)
class Result:
    ranker: Ranker
    marks: dict[str, float] = field(default_factory=dict)
    importance: Floats | None = None  # by feature, where trees won


class Course:
    def __init__(self, purpose: Purpose, products: int, periods: int) -> None:
        self.purpose, self.periods = purpose, periods
        self.enough = int(np.clip(products * _EXAMPLES_A_PRODUCT, 3 * _FEWEST_EXAMPLES, _EXAMPLES))
        self.examples: list[Examples] = []
        self.exam: list[Case | None] = []
        self.random = np.random.default_rng(0)

    def study(self, knowledge: Knowledge, period: Period, number: int) -> None:
        """Takes in a period. The latest is number 0, and counts most."""
        held_out = period.customers[::_EXAMINED][: 0 if number else _CASES]
        exam = islice(period.lessons(self.purpose, held_out), _CASES)
        self.exam += [Case.of(lesson, knowledge) for lesson in exam]
        taught = period.customers[~np.isin(period.customers, held_out)]
        lessons = islice(period.lessons(self.purpose, taught), _LESSONS // self.periods)
        examples = (
            self._example(lesson, case, _OLDER**number)
            for lesson in lessons
            if (case := Case.of(lesson, knowledge))
        )
        self.examples += islice(examples, self.enough // self.periods)

    def graduate(self) -> Result:
        if len(self.exam) < _FEWEST_CASES:
            return Result(Ranker(Blend.MIX))
        best, importance = (
            self._learnt() if len(self.examples) >= _FEWEST_EXAMPLES else (Ranker(Blend.MIX), None)
        )
        marks = self._marks(best)
        for rival in map(Ranker, (Blend.MIX, Blend.OWN, Blend.POPULAR)):
            lead = self._marks(rival) - marks
            # A lead within its own error is as likely to be luck.
            if lead.mean() > standard_error(lead):
                best, marks, importance = rival, marks + lead, None
        return Result(best, summary(marks), importance)

    def _example(self, lesson: Lesson, case: Case, weight: float) -> Examples:
        gain = case.gain * weight * lesson.weight * lesson.gain.max()
        return Examples.sampled(case.features, gain, Blend.MIX.scores(case.features), self.random)

    def _learnt(self) -> tuple[Ranker, Floats]:
        examples = Examples.joined(self.examples)
        self.examples.clear()
        forest, importance = boost(examples, Blend.MIX.scores(examples.features.T))
        return Ranker(Blend.MIX, forest, Network.fit(examples)), importance

    def _marks(self, ranker: Ranker) -> Floats:
        return np.array([case.ndcg(ranker) if case else 0.0 for case in self.exam])


def _discounted(gains: Floats) -> float:
    return float(gains[: len(_DISCOUNT)] @ _DISCOUNT[: len(gains)])
