"""Charts that the server draws as SVG. Coordinates are percentages, so they fit any width with no script."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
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
    """A line of a chart. A value of None leaves a gap."""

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
    """Returns the SVG of lines that have one value for each label.

    `show` formats the value under the pointer and, unless `axis` is given, the values on the axis.
    """
    ticks = _ticks(_all_values(lines))
    plot = _Plot(len(labels), ticks[0], ticks[-1])
    format_tick = axis or show
    context = {
        "title": title,
        "lines": [{"line": line, "path": plot.path(line.values), "area": plot.area(line)} for line in lines],
        "grid": [{"y": plot.y(tick), "text": format_tick(tick), "is_zero": not tick} for tick in ticks],
        "labels": [{"x": plot.x(index), "text": labels[index]} for index in _labelled_indexes(len(labels))],
        "columns": [plot.column(index, label, lines, show) for index, label in enumerate(labels)],
    }
    return SafeString(render_to_string("admin/recommender/parts/line_chart.html", context))


def bar_chart(bars: Iterable[Bar]) -> SafeString:
    """Returns horizontal bars, on a scale from zero to the largest value."""
    bars = list(bars)
    longest = max((bar.value for bar in bars), default=0)
    rows = []
    for bar in bars:
        width = 100 * bar.value / longest if bar.value > 0 else 0
        rows.append((bar, f"{width:.1f}"))
    return SafeString(render_to_string("admin/recommender/parts/bar_chart.html", {"rows": rows}))


@dataclass(frozen=True)
class _Plot:
    """Turns indexes and values into coordinates. They are text, so that no locale adds a decimal comma."""

    point_count: int
    low: float
    high: float

    def x(self, index: float) -> str:
        return f"{100 * (index + 0.5) / self.point_count:.2f}"

    def y(self, value: float) -> str:
        return f"{100 * (self.high - value) / (self.high - self.low):.2f}"

    def path(self, values: Values) -> str:
        """Returns a line's SVG path. Each part ends with a step of no length, so a lone point is a dot."""
        return "".join(f"M{self._points(run, values)}h0" for run in _unbroken_runs(values))

    def area(self, line: Line) -> str:
        """Returns the SVG path of a line's band: along the upper edge, and back along the lower."""
        if line.band is None:
            return ""
        low, high = line.band
        path = ""
        for run in _unbroken_runs(low, high):
            path += f"M{self._points(run, high)} {self._points(run[::-1], low)}Z"
        return path

    def column(self, index: int, label: str, lines: Sequence[Line], show: Format) -> dict[str, Any]:
        """Returns the area around one point, with the text that shows when the pointer is over it."""
        texts = [label]
        for line in lines:
            value = line.values[index]
            if value is not None:
                texts.append(f"{line.name}: {show(value)}")
        return {
            "left": self.x(index - 0.5),
            "width": f"{100 / self.point_count:.2f}",
            "x": self.x(index),
            "text": " · ".join(texts),
        }

    def _points(self, indexes: list[int], values: Values) -> str:
        return " ".join(f"{self.x(index)},{self.y(values[index] or 0)}" for index in indexes)


def _all_values(lines: Sequence[Line]) -> list[float]:
    found = []
    for line in lines:
        for values in (line.values, *(line.band or ())):
            found += [value for value in values if value is not None]
    return found


def _unbroken_runs(*series: Values) -> list[list[int]]:
    """Returns the runs of consecutive indexes at which every series has a value."""
    runs: list[list[int]] = [[]]
    for index, values in enumerate(zip(*series, strict=True)):
        if None in values:
            runs.append([])
        else:
            runs[-1].append(index)
    return [run for run in runs if run]


def _ticks(values: list[float]) -> list[float]:
    """Returns round numbers that span the values and zero."""
    low = min([0, *values])
    high = max([0, *values])
    if low == high:
        return [0, 1]
    rough_step = (high - low) / _GRID_STEPS
    unit = 10 ** floor(log10(rough_step))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough_step)
    if all(isinstance(value, int) for value in values):
        step = max(step, 1)
    return [step * number for number in range(floor(low / step), ceil(high / step) + 1)]


def _labelled_indexes(point_count: int) -> range:
    """Returns evenly spaced indexes that keep clear of the edges."""
    step = ceil(point_count / _LABELS) or 1
    return range(step // 2, point_count, step)
