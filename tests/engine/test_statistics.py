from math import inf
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.engine.interleaving import team_draft
from recommender.engine.statistics import (
    Sample,
    compare,
    detectable_lift,
    fixed_lift,
    is_mismatched,
    outlier_level,
    people_needed,
    preference,
    sequential_lift,
    sequential_lifts,
)

SHAPES = {
    "rare buyers": lambda draw, size, factor: draw.random(size) < 0.02 * factor,
    "skewed revenue": lambda draw, size, factor: (
        (draw.random(size) < 0.05) * draw.lognormal(3, 1.5, size) * factor
    ),
    "heavy tail": lambda draw, size, factor: draw.pareto(1.5, size) * factor,
    "bell": lambda draw, size, factor: draw.normal(10, 2, size) * factor,
    "either sign": lambda draw, size, factor: draw.normal(1, 2, size) * factor,
}


def revenue(draw, size, rate=0.05):
    return (draw.random(size) < rate) * draw.lognormal(3, 1, size)


def test_at_most_one_in_twenty_of_a_thousand_null_tests_ever_names_a_winner():
    """30 daily looks. People come back and buy again, so what is known of each keeps changing."""
    draw, winners, days, daily = np.random.default_rng(0), 0, np.arange(30), 400

    def arm():
        arrival = draw.integers(0, 30, draw.binomial(30 * daily, 0.04))[:, None]
        buys = (days == arrival) | ((days > arrival) & (draw.random((len(arrival), 30)) < 0.03))
        return np.cumsum(buys * draw.lognormal(3, 1.3, arrival.shape), axis=1)

    for _ in range(1000):
        arms = arm(), arm()
        looks = ([Sample.of(one[one[:, day] > 0, day], daily * (day + 1)) for one in arms] for day in days)
        winners += any(sequential_lift(*look).is_clear for look in looks)
    assert winners <= 50


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("factor", "shares"), [(1.1, (1, 1)), (3, (1, 0.05)), (0.3, (0.05, 1))])
def test_the_interval_covers_a_planted_lift_at_every_look(shape, factor, shares):
    draw, misses = np.random.default_rng(1), 0
    for _ in range(100):
        control, treatment = SHAPES[shape](draw, 3000, 1), SHAPES[shape](draw, 3000, factor)
        for size in (5, 20, 60, 200, 600, 1500, 3000):
            found = compare(control[: int(size * shares[0])], treatment[: int(size * shares[1])])
            if not found.low <= factor - 1 <= found.high:
                misses += 1
                break
    assert misses <= 5


def test_the_interval_is_less_than_twice_as_wide_as_that_for_one_look():
    draw = np.random.default_rng(2)
    control, treatment = revenue(draw, 60_000), revenue(draw, 60_000, 0.065)
    found, fixed = compare(control, treatment), fixed_lift(Sample.of(control), Sample.of(treatment))
    assert found.lift == pytest.approx(treatment.mean() / control.mean() - 1)
    assert 0 < found.low < fixed.low < 0.3 < fixed.high < found.high
    assert found.high - found.low < 1.8 * (fixed.high - fixed.low)


@pytest.mark.parametrize(
    ("control", "treatment", "lift"),
    [
        ([], [], 0),
        ([1], [], 0),
        ([0] * 99, [0] * 9, 0),
        ([1], [2], 1),
        ([1] * 3, [2] * 3, 1),
        ([0] * 9, [0, 5], inf),
    ],
)
def test_too_little_data_bounds_nothing(control, treatment, lift):
    assert compare(control, treatment) == (lift, -1, inf)


@pytest.mark.parametrize("buyers", [100, 600, 1000])
def test_an_arm_that_sells_nothing_loses_clearly_but_may_yet_sell(buyers):
    nothing, some = np.zeros(1000), np.arange(1000) < buyers
    assert compare(nothing, some).low > 1
    assert -1 + 3 / buyers < compare(some, nothing).high < -0.5


@pytest.mark.parametrize("bad", [[1, np.nan], [1, inf], [[1, 2], [3, 4]]])
def test_what_is_not_one_number_a_person_is_refused(bad):
    with pytest.raises(ValueError, match="one finite number"):
        compare(bad, [1, 2])


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.integers(-5, 10**6) | st.just(0), max_size=60)] * 2)
def test_the_lift_lies_in_its_interval_in_any_unit(control, treatment):
    found = compare(control, treatment)
    assert found.low <= found.lift <= found.high
    assert compare(np.multiply(control, 128), np.multiply(treatment, 128)) == pytest.approx(found)


def test_unlisted_people_count_as_zeros():
    draw = np.random.default_rng(3)
    arms = revenue(draw, 5000), revenue(draw, 4000)
    assert sequential_lift(*(Sample.of(arm[arm > 0], len(arm)) for arm in arms)) == pytest.approx(
        compare(*arms)
    )


def regulars(draw, size, factor):
    habit = draw.gamma(0.5, 4, size)
    return draw.poisson(habit * factor), draw.poisson(habit)


def test_the_earlier_period_narrows_the_interval_and_keeps_it_valid():
    draw, covered = np.random.default_rng(4), 0
    for _ in range(200):
        arms = regulars(draw, 2000, 1), regulars(draw, 2000, 1.5)
        found = sequential_lift(*(Sample.of(during, before=before) for during, before in arms))
        plain = compare(arms[0][0], arms[1][0])
        assert found.high - found.low < 0.8 * (plain.high - plain.low)
        covered += found.low <= 0.5 <= found.high
    assert covered >= 190


def test_one_look_agrees_with_tea_tasting():
    import pyarrow
    import tea_tasting

    draw = np.random.default_rng(5)
    arms = regulars(draw, 3000, 1), regulars(draw, 2000, 1.1)
    orders, before = map(np.concatenate, zip(*arms, strict=True))
    spend, variant = orders * draw.lognormal(3, 1, 5000), np.arange(5000) >= 3000
    theirs = tea_tasting.Experiment(
        plain=tea_tasting.Mean("spend"),
        cuped=tea_tasting.Mean("orders", "before"),
        ratio=tea_tasting.RatioOfMeans("spend", "orders"),
    ).analyze(pyarrow.table({"variant": variant * 1, "orders": orders, "before": before, "spend": spend}))
    samples = {
        "plain": lambda rows: Sample.of(spend[rows]),
        "cuped": lambda rows: Sample.of(orders[rows], before=before[rows]),
        "ratio": lambda rows: Sample.of_ratio(spend[rows], orders[rows]),
    }
    for name, sample in samples.items():
        result = theirs[name]
        expected = result.rel_effect_size, result.rel_effect_size_ci_lower, result.rel_effect_size_ci_upper
        assert fixed_lift(sample(~variant), sample(variant)) == pytest.approx(expected, abs=2e-4), name


def test_the_outlier_level_is_that_of_the_buyers():
    assert outlier_level(np.r_[np.zeros(9000), 1:101, 5000, 1:100, 10**6]) == 100
    assert outlier_level(np.r_[np.zeros(9000), 1, 5000]) == inf


def test_more_arms_get_wider_intervals():
    control, treatment = Sample.of_count(500, 10_000), Sample.of_count(600, 10_000)
    (alone,), (among, *_) = (
        sequential_lifts([control, treatment]),
        sequential_lifts([control, *[treatment] * 4]),
    )
    assert among.low < alone.low < alone.high < among.high


def test_a_sound_split_passes_at_every_look_and_a_leak_is_found():
    draw = np.random.default_rng(6)
    sound = draw.multinomial(500, [0.2, 0.3, 0.5], (200, 30)).cumsum(axis=1)
    assert sum(any(is_mismatched(look, [20, 30, 50]) for look in looks) for looks in sound) <= 1
    assert is_mismatched([50_000, 48_000], [50, 50])
    assert not is_mismatched([0, 0], [50, 50])


def test_a_preference_holds_at_every_look():
    looks = np.random.default_rng(7).multinomial(30, [0.4, 0.6], (100, 20)).cumsum(axis=1)
    found = [[preference(*look) for look in test] for test in looks]
    assert sum(any(not one.low <= 0.5 <= one.high for one in test) for test in found) <= 5
    assert sum(test[-1].is_clear for test in found) > 90
    assert preference(0, 0) == (0, -1, inf)
    assert preference(0, 20).low > 0


def test_the_planner_gives_the_textbook_size_and_its_own_size_has_the_power():
    assert people_needed(49, 0.1, [1, 1], one_look=True) / 2 == pytest.approx(80_700, rel=0.01)
    size = round(people_needed(49, 0.1, [1, 1]) / 2)
    assert detectable_lift(49, 2 * size, [1, 1]) == pytest.approx(0.1, rel=0.01)
    buyers = np.random.default_rng(8).binomial(size, [0.02, 0.022], (300, 2))
    found = [sequential_lift(*(Sample.of(np.ones(count), size) for count in test)).low > 0 for test in buyers]
    assert 0.72 < np.mean(found) < 0.88


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.integers(0, 15), unique=True)] * 2, st.integers())
def test_a_draft_holds_each_item_once_and_keeps_the_teams_level(first, second, seed):
    draft = list(team_draft(first, second, Random(seed)))
    assert sorted(item for item, _ in draft) == sorted({*first, *second})
    assert all(item in (first, second)[team] for item, team in draft if team is not None)
    teams = [team for _, team in draft]
    assert all(abs(teams[:end].count(0) - teams[:end].count(1)) <= 1 for end in range(len(teams) + 1))


def test_no_position_favours_a_team_and_agreement_credits_neither():
    drafts = [list(team_draft("abcde", "acfgb", Random(seed))) for seed in range(1000)]
    assert {draft[0] for draft in drafts} == {("a", None)}
    for position in range(1, 5):
        assert sum(draft[position][1] for draft in drafts) == pytest.approx(500, abs=50)
