"""Our statistics on Kevin Hillstrom's e-mail test, beside its known results and tea-tasting's.

python -m benchmarks.experiments.hillstrom DATA    # the folder that holds experiments/hillstrom.csv.gz
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.csv
import tea_tasting

from recommender.engine.statistics import Sample, fixed_lift, is_mismatched, sequential_lift

CONTROL = "No E-Mail"
KNOWN = {CONTROL: (0.573, 0.653), "Mens E-Mail": (1.253, 1.423), "Womens E-Mail": (0.884, 1.077)}
METRICS = {
    "conversion": tea_tasting.Mean("conversion"),
    "spend": tea_tasting.Mean("spend"),
    "spend, CUPED": tea_tasting.Mean("spend", "history"),
    "order value": tea_tasting.RatioOfMeans("spend", "conversion"),
}


def samples(table, rows):
    bought, spend, history = (table[name].to_numpy()[rows] for name in ("conversion", "spend", "history"))
    found = (
        Sample.of(bought),
        Sample.of(spend),
        Sample.of(spend, before=history),
        Sample.of_ratio(spend, bought),
    )
    return dict(zip(METRICS, found, strict=True))


def shown(lift, low, high):
    return f"{lift:+7.1%} ({low:+7.1%} to {high:+7.1%})"


def main(folder):
    table = pyarrow.csv.read_csv(folder / "experiments" / "hillstrom.csv.gz").rename_columns(
        {"treatment": "variant"}
    )
    arms = {name: samples(table, table["variant"].to_numpy() == name) for name in KNOWN}
    for name, arm in arms.items():
        means = round(100 * arm["conversion"].mean, 3), round(arm["spend"].mean, 3)
        print(f"{name:14} conversion {means[0]}%, spend {means[1]}")
        assert means == KNOWN[name]
    assert not is_mismatched([arm["spend"].size for arm in arms.values()], [1, 1, 1])
    print(f"\n{'':28}{'one look':31}{'tea-tasting':31}always valid")
    for (_, name), results in (
        tea_tasting.Experiment(METRICS).analyze(table, CONTROL, all_variants=True).items()
    ):
        for metric, result in results.items():
            pair = arms[CONTROL][metric], arms[name][metric]
            theirs = result.rel_effect_size, result.rel_effect_size_ci_lower, result.rel_effect_size_ci_upper
            print(
                f"{name:14}{metric:13}",
                shown(*fixed_lift(*pair)),
                shown(*theirs),
                shown(*sequential_lift(*pair)),
                sep=" ",
            )
            assert np.allclose(fixed_lift(*pair), theirs, atol=0.005)

    draw, spend = np.random.default_rng(0), arms[CONTROL]["spend"].values
    halves = (draw.permutation(spend).reshape(2, -1) for _ in range(1000))
    sizes = np.linspace(0, len(spend) // 2, 31, dtype=int)[1:]
    winners = sum(
        any(
            sequential_lift(*(Sample.of(one[one > 0], size) for one in both[:, :size])).is_clear
            for size in sizes
        )
        for both in halves
    )
    print(f"\nThe control split at random 1,000 times, with 30 looks each: {winners} ever named a winner.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
