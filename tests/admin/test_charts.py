import re

import pytest

from recommender.admin.charts import Bar, Line, bar_chart, line_chart


def axis(chart):
    return re.findall(r'<text x="-8"[^>]*>([^<]*)', chart)


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([0, 0], ["0", "1"]),
        ([None, None], ["0", "1"]),
        ([1, 2], ["0", "1", "2"]),
        ([900, 3100], ["0", "1k", "2k", "3k", "4k"]),
        ([-0.04, 0.11], ["-0.05", "0", "0.05", "0.1", "0.15"]),
    ],
)
def test_the_axis_has_round_numbers_and_zero(values, ticks):
    assert axis(line_chart("Sales", ["Mon", "Tue"], [Line("Now", values)])) == ticks


def test_a_gap_breaks_the_line_and_its_band():
    line = Line("Lift", [1, 2, None, 4], band=([0, 1, None, 3], [2, 3, None, 4]))

    band, path = re.findall(r' d="([^"]*)"', line_chart("Lift", "abcd", [line]))

    assert path == "M12.50,75.00 37.50,50.00h0M87.50,0.00h0"
    assert band == "M12.50,50.00 37.50,25.00 37.50,75.00 12.50,100.00ZM87.50,0.00 87.50,25.00Z"


def test_bars_are_shares_of_the_longest():
    chart = bar_chart([Bar("a", 4, "4"), Bar("b", 1, "1"), Bar("c", 0, "0")])
    assert re.findall(r'<rect width="([^"]*)"', chart) == ["100.0%", "25.0%", "0.0%"]
