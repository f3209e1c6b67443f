"""The contract that every algorithm meets."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from recommender.engine.data import Dataset, Floats, Ints
from recommender.engine.query import Query, Scores
from recommender.engine.terms import DAY, Need, Purpose

T = TypeVar("T")

Progress = Callable[[float, str], None]
"""A callback that receives the share of the work that is done, and the name of the next step."""


def silent(share: float, step: str) -> None:
    """Ignores progress reports."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Returns a callback for a step that runs from `start` to `end` of the whole work."""
    return lambda share, step: progress(start + share * (end - start), step)


def named(name: str, progress: Progress) -> Progress:
    """Returns a callback that puts `name` before each step's name."""
    return lambda share, step: progress(share, f"{name}: {step}")


class MissingDataError(Exception):
    """The shop lacks data that an algorithm needs. The message says which."""


@dataclass(frozen=True)
class Setting:
    """What a form needs to know of an algorithm's setting, besides its type and default."""

    label: str
    help: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[Any, ...] = ()

    def allows(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        above_low = self.low is None or value >= self.low
        below_high = self.high is None or value <= self.high
        return above_low and below_high


def setting(default: T, label: str, help: str = "", **limits: Any) -> T:
    """Declares a field of an algorithm: a bool, int, float or str, with `low` and `high`, or `choices`."""
    return field(default=default, metadata={Setting: Setting(label, help, **limits)})


class Scorer(ABC):
    """What an algorithm has learnt: a frozen dataclass that `arrays.serialization` can store.

    A loaded scorer's arrays are read-only memory maps, which threads and workers share.
    """

    @abstractmethod
    def score(self, query: Query) -> Scores:
        """Returns candidates in any order. The caller drops those that the query rules out, and sorts."""

    def score_many(self, queries: Sequence[Query]) -> list[Scores]:
        """Returns what `score` would for each query. Override it where a batch is cheaper."""
        return [self.score(query) for query in queries]

    def refreshed(self, news: Dataset) -> Self:
        """Returns a scorer that has also taken in these new events.

        `news.products` begins with the fitted ones, and may go on with new ones. A scorer may
        recommend those, but queries only ever hold products that it was fitted with.
        """
        return self

    def notes(self) -> dict[str, Any]:
        """Returns facts about the fit for the shop's owner, as JSON values."""
        return {}


class Ratings(NamedTuple):
    """Predictions for some products, NaN where there is none."""

    rating: Floats  # from 1 to 5
    chance: Floats | None = None  # of a rating above 3, where the method knows it


class Rater(Scorer):
    """A scorer that also predicts ratings, and is evaluated on those too."""

    @abstractmethod
    def rate(self, query: Query, products: Ints) -> Ratings:
        """Predicts the ratings that the query's visitor would give these products."""


@dataclass(frozen=True, kw_only=True)
class Algorithm(ABC):
    """A training method: a frozen dataclass, whose fields are declared with `setting`."""

    title: ClassVar[str]
    good_for: ClassVar[str]  # a sentence or two for the shop's owner
    scorer: ClassVar[type[Scorer]]
    needs: ClassVar[tuple[Need, ...]] = (Need.EVENTS,)
    purposes: ClassVar[tuple[Purpose, ...]] = (
        Purpose.FOR_YOU,
        Purpose.DISCOVER,
        Purpose.SIMILAR,
        Purpose.COMPLEMENTS,
    )
    reads_reviews: ClassVar[bool] = False
    reads_traits: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, declared in self.settings().items():
            if not declared.allows(getattr(self, name)):
                raise ValueError(f"{declared.label} ({name}) cannot be {getattr(self, name)!r}.")

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        fields = cls.__dataclass_fields__.items()
        return {name: field.metadata[Setting] for name, field in fields if Setting in field.metadata}

    def check(self, data: Dataset) -> None:
        """Raises `MissingDataError` if the shop lacks any of `needs`."""
        missing = [need for need in self.needs if not data.has(need)]
        if missing:
            raise MissingDataError(f"{self.title} needs {', and '.join(missing)}. The shop has none yet.")

    @abstractmethod
    def fit(self, data: Dataset, progress: Progress = silent) -> Scorer:
        """Learns from data that passed `check`. The same data and settings give the same scorer."""


@dataclass(frozen=True, kw_only=True)
class Windowed(Algorithm):
    """An algorithm that learns from the latest part of the history. Training picks how much."""

    window_days: float = setting(
        0.0,
        "Days of history",
        "How far back it learns from. With 0, each training tries several and keeps the best.",
        low=0,
        high=36_500,
    )

    def fit(self, data: Dataset, progress: Progress = silent) -> Scorer:
        if self.window_days:
            data = self.window(data)
            self.check(data)
        return self.learn(data, progress)

    def window(self, data: Dataset) -> Dataset:
        """Returns the `window_days` up to the last event, which may be long before today."""
        last_event = float(data.events.time.max(initial=0))
        return data.since(last_event - self.window_days * DAY)

    @abstractmethod
    def learn(self, data: Dataset, progress: Progress) -> Scorer:
        """Fits on the window."""
