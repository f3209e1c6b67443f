"""Gathers one purpose's lessons, trains its ranker, and examines it beside the fixed blends."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from recommender.engine.algorithms.auto.blends import Blend
from recommender.engine.algorithms.auto.boosting import boost
from recommender.engine.algorithms.auto.examples import Examples
from recommender.engine.algorithms.auto.features import Knowledge
from recommender.engine.algorithms.auto.lessons import Lesson, Period
from recommender.engine.algorithms.auto.network import Network
from recommender.engine.algorithms.auto.scorer import Ranker
from recommender.engine.data import Floats
from recommender.engine.evaluation.metrics import standard_error
from recommender.engine.shelf import unwanted
from recommender.engine.terms import Purpose

LESSONS = 24_000
ROWS = 300_000
_EXAM = 600
_EXAMINED = 5  # one in so many of the latest period's customers is kept for the exam
_FEWEST_EXAMPLES = 200
_FEWEST_CASES = 20
_DISCOUNT = 1 / np.log2(np.arange(10) + 2)


@dataclass(frozen=True, eq=False)
class _Case:
    features: Floats
    gain: Floats  # by candidate, as a share of the best possible list's

    def ndcg(self, ranker: Ranker) -> float:
        best = self.gain[np.argsort(-ranker.scores(self.features))[: len(_DISCOUNT)]]
        return float(best @ _DISCOUNT[: len(best)])


class Course:
    def __init__(self, purpose: Purpose, repeats: bool, periods: int) -> None:
        self.purpose, self.repeats, self.periods = purpose, repeats, periods
        self.examples: list[Examples] = []
        self.exam: list[_Case] = []
        self.random = np.random.default_rng(0)

    def study(self, knowledge: Knowledge, period: Period, is_latest: bool) -> None:
        held_out = period.customers[::_EXAMINED][:_EXAM] if is_latest else period.customers[:0]
        for lesson in islice(period.lessons(self.purpose, held_out), _EXAM):
            self.exam.append(self._case(knowledge, lesson))
        rows = 0
        taught = period.customers[~np.isin(period.customers, held_out)]
        for lesson in islice(period.lessons(self.purpose, taught), LESSONS // self.periods):
            case = self._case(knowledge, lesson)
            if case.gain.any():
                gain = case.gain * lesson.weight * lesson.gain.max()
                self.examples.append(
                    Examples.sampled(case.features, gain, Blend.MIX.scores(case.features), self.random)
                )
                rows += len(self.examples[-1].gain)
            if rows > ROWS // self.periods:
                break

    def graduate(self) -> tuple[Ranker, dict[str, float], Floats | None]:
        """The ranker to serve, its marks, and the importance of each feature to it."""
        best, importance = Ranker(Blend.MIX), None
        if len(self.exam) < _FEWEST_CASES:
            return best, {}, None
        if len(self.examples) >= _FEWEST_EXAMPLES:
            examples = Examples.joined(self.examples)
            forest, importance = boost(examples, Blend.MIX.scores(examples.features.T))
            best = Ranker(Blend.MIX, forest, Network.fit(examples))
        self.examples.clear()
        marks = self._marks(best)
        for rival in map(Ranker, (Blend.MIX, Blend.OWN, Blend.POPULAR)):
            lead = self._marks(rival) - marks
            # A lead within its own error is as likely to be luck.
            if lead.mean() > standard_error(lead):
                best, marks, importance = rival, marks + lead, None
        summary = {"ndcg": round(float(marks.mean()), 4), "error": round(standard_error(marks), 4)}
        return best, summary | {"cases": len(marks)}, importance

    def _marks(self, ranker: Ranker) -> Floats:
        return np.array([case.ndcg(ranker) for case in self.exam])

    def _case(self, knowledge: Knowledge, lesson: Lesson) -> _Case:
        query = lesson.query
        found = knowledge.candidates(query, unwanted(query, self.repeats), knowledge.demand.popular)
        place = lesson.wanted.searchsorted(found.product).clip(max=len(lesson.wanted) - 1)
        ideal = np.sort(lesson.gain)[::-1][: len(_DISCOUNT)]
        gain = (lesson.wanted[place] == found.product) * lesson.gain[place]
        return _Case(found.features, gain / (ideal @ _DISCOUNT[: len(ideal)]))
