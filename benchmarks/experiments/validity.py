"""How often a synthetic test's interval ever leaves out the true lift, in 1,000 tests of 30 daily looks.

python -m benchmarks.experiments.validity
"""

import numpy as np

from recommender.engine.statistics import Sample, fixed_lift, outlier_level, sequential_lift

TESTS, DAYS = 1000, 30
CASES = [  # visitors a day in each arm, and the true lift
    ((1000, 1000), 0.0),
    ((1000, 1000), 0.1),
    ((50, 50), 0.0),
    ((200, 1800), 0.0),
    ((200, 1800), 0.5),
]


def spending(draw, daily, lift):
    """Each buyer's total by day. 3% of visitors buy, a log-normal amount, and some come back for more."""
    arrival = draw.integers(0, DAYS, (draw.binomial(DAYS * daily, 0.03 * (1 + lift)), 1))
    days = np.arange(DAYS)
    buys = (days == arrival) | ((days > arrival) & (draw.random((len(arrival), DAYS)) < 0.02))
    return np.cumsum(buys * draw.lognormal(3, 1.2, buys.shape), axis=1)


def looks(draw, daily, lift):
    arms = spending(draw, daily[0], 0), spending(draw, daily[1], lift)
    for day in range(DAYS):
        totals = [arm[arm[:, day] > 0, day] for arm in arms]
        cap = outlier_level(np.concatenate(totals))
        yield [
            Sample.of(np.minimum(one, cap), size * (day + 1)) for one, size in zip(totals, daily, strict=True)
        ]


def main():
    draw = np.random.default_rng(0)
    print("visitors a day  true lift  ever wrong  the same for a one-look interval")
    for daily, lift in CASES:
        wrong = np.zeros(2)
        for _ in range(TESTS):
            test = list(looks(draw, daily, lift))
            found = ((method(*look) for look in test) for method in (sequential_lift, fixed_lift))
            wrong += [any(not one.low <= lift <= one.high for one in intervals) for intervals in found]
        print(f"{daily!s:15} {lift:9.0%} {wrong[0] / TESTS:11.1%} {wrong[1] / TESTS:7.1%}", flush=True)


if __name__ == "__main__":
    main()
