"""A test's report as plain values. Reading one loads no numpy."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from recommender.engine.lift import Lift
from recommender.models import Metric

DAYS_BEFORE = 30


class Purchases(NamedTuple):
    """One arm's totals in one period, with nothing capped. Revenue is in the report's currency."""

    buyers: int
    orders: int
    items: float
    revenue: float


@dataclass(frozen=True)
class Result:
    """One metric, by arm. The control has no lift, and nor has an arm that the metric does not apply to."""

    metric: str
    currency: str  # empty where the metric is not money
    values: list[float | None]
    lifts: list[Lift | None]
    cap: float | None = None  # the level that outliers were cut to, if any were


@dataclass(frozen=True)
class Report:
    start: datetime
    looks: list[datetime]
    visitors: list[int]  # by arm
    clickers: list[list[int]]  # as in `Observations`
    crossed: int
    met_fallback: int
    is_mismatched: bool
    needed: float  # visitors in all, to find the smallest lift that matters
    results: list[Result]  # the main one first
    history: list[list[Lift]]  # of the main result: for each arm but the control, by look
    currency: str
    before: list[Purchases]  # by arm
    during: list[Purchases]

    @property
    def main(self) -> Result:
        return self.results[0]

    @property
    def days(self) -> float:
        return (self.looks[-1] - self.start).total_seconds() / 86400

    def with_clicks_of(self, earlier: Self) -> Self:
        """Returns the report with the click rate of an earlier one.

        Clicks are not counted again after the end, so neither are the visitors that they are divided by.
        """
        (clicks,) = [result for result in earlier.results if result.metric == Metric.CLICKS]
        results = [clicks if result.metric == Metric.CLICKS else result for result in self.results]
        history = earlier.history if self.main.metric == Metric.CLICKS else self.history
        return replace(self, results=results, history=history)

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=datetime.isoformat)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        for result in fields["results"]:
            result["lifts"] = [lift and Lift(*lift) for lift in result["lifts"]]
        typed = {
            "start": datetime.fromisoformat(fields["start"]),
            "looks": [datetime.fromisoformat(look) for look in fields["looks"]],
            "results": [Result(**result) for result in fields["results"]],
            "history": [[Lift(*lift) for lift in arm] for arm in fields["history"]],
            "before": [Purchases(*arm) for arm in fields["before"]],
            "during": [Purchases(*arm) for arm in fields["during"]],
        }
        return cls(**fields | typed)
