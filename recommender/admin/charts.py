"""Charts that the server draws as SVG. Places are percentages, so they fit any width with no script."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recommender.admin.numbers import compact

Values = Sequence[float | None]
Format = Callable[[float], str]

_GRID_STEPS = 4
_LABELS = 5


@dataclass(frozen=True)
class Line:
    """None leaves a gap."""

    name: Any
    values: Values
    band: tuple[Values, Values] | None = None  # its lower and upper edges
    muted: bool = False  # grey and dashed, as for the period before


class Bar(NamedTuple):
    label: Any
    value: float
    text: str  # the value, as it is shown
    muted: bool = False


def line_chart(
    title: Any,
    labels: Sequence[str],
    lines: Sequence[Line],
    show: Format = compact,
    axis: Format | None = None,
) -> SafeString:
    """One label for each point. `show` formats a value under the pointer and, without `axis`, on the axis."""
    series = [values for line in lines for values in (line.values, *(line.band or ()))]
    ticks = _ticks([value for values in series for value in values if value is not None])
    plot = _Plot(len(labels), ticks[0], ticks[-1])
    context = {
        "title": title,
        "lines": [{"line": line, "path": plot.path(line.values), "area": plot.area(line)} for line in lines],
        "grid": [{"y": plot.y(tick), "text": (axis or show)(tick), "is_zero": not tick} for tick in ticks],
        "labels": [{"x": plot.x(at), "text": labels[at]} for at in _spread(len(labels))],
        "columns": [plot.column(at, label, lines, show) for at, label in enumerate(labels)],
    }
    return SafeString(render_to_string("admin/recommender/parts/line_chart.html", context))


def bar_chart(bars: Iterable[Bar]) -> SafeString:
    """Bars that lie on their side, from zero to the largest value."""
    bars = list(bars)
    longest = max((bar.value for bar in bars), default=0)
    rows = [(bar, f"{100 * bar.value / longest if bar.value > 0 else 0:.1f}") for bar in bars]
    return SafeString(render_to_string("admin/recommender/parts/bar_chart.html", {"rows": rows}))


@dataclass(frozen=True)
class _Plot:
    """Gives places as text, which no locale turns into a decimal comma."""

    points: int
    low: float
    high: float

    def x(self, at: float) -> str:
        return f"{100 * (at + 0.5) / self.points:.2f}"

    def y(self, value: float) -> str:
        return f"{100 * (self.high - value) / (self.high - self.low):.2f}"

    def path(self, values: Values) -> str:
        """A stretch ends with a step of no length, which draws a lone point as a dot."""
        return "".join(f"M{self._through(run, values)}h0" for run in _stretches(values))

    def area(self, line: Line) -> str:
        low, high = line.band or ((), ())
        return "".join(
            f"M{self._through(run, high)} {self._through(run[::-1], low)}Z" for run in _stretches(low, high)
        )

    def column(self, at: int, label: str, lines: Sequence[Line], show: Format) -> dict[str, Any]:
        """What the pointer reveals."""
        values = [(line.name, value) for line in lines if (value := line.values[at]) is not None]
        return {
            "left": self.x(at - 0.5),
            "width": f"{100 / self.points:.2f}",
            "x": self.x(at),
            "text": " · ".join([label, *(f"{name}: {show(value)}" for name, value in values)]),
        }

    def _through(self, run: list[int], values: Values) -> str:
        return " ".join(f"{self.x(at)},{self.y(values[at] or 0)}" for at in run)


def _stretches(*series: Values) -> list[list[int]]:
    """The runs of positions at which every series has a value."""
    known = [None not in values for values in zip(*series, strict=True)]
    return [list(run) for is_known, run in groupby(range(len(known)), known.__getitem__) if is_known]


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that span the values and zero."""
    low, high = min([0, *values]), max([0, *values])
    if low == high:
        return [0, 1]
    rough = (high - low) / _GRID_STEPS
    unit = 10 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    if all(isinstance(value, int) for value in values):
        step = max(step, 1)
    return [step * number for number in range(floor(low / step), ceil(high / step) + 1)]


def _spread(points: int) -> range:
    """The positions that get a label: evenly spaced, and clear of the edges."""
    step = ceil(points / _LABELS) or 1
    return range(step // 2, points, step)
