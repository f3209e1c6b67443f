"""How many synthetic visitors it takes to tell two rankings apart: interleaved, or in a split test.

python -m benchmarks.experiments.interleaving

Each ranking sees a product's appeal through noise, the second through less. A visitor gets one or more
lists, looks less at later slots, and is more or less given to clicking. One click in ten leads to an
order, on top of the 2% of visitors who buy anyway. Sizes are for 80% power with always-valid intervals.
"""

from random import Random

import numpy as np

from recommender.engine.interleaving import team_draft
from recommender.engine.statistics import people_needed

VISITORS, CANDIDATES, SLOTS, REPLAYS = 30_000, 60, 8, 100
ATTENTION = 1 / np.arange(1, SLOTS + 1) ** 0.7
CASES = {  # mean lists a visitor, the share of noise that the rankings have in common, the second's noise
    "equally good": (3, 0.5, 1.0),
    "unlike rankings": (3, 0.0, 0.85),
    "half alike": (3, 0.5, 0.85),
    "near twins": (3, 0.9, 0.85),
    "half alike, one list each": (1, 0.5, 0.85),
    "half alike, ten lists each": (10, 0.5, 0.85),
}


def measure(mean_lists, common, noise):
    draw, coins = np.random.default_rng(0), Random(0)
    lists = draw.geometric(1 / mean_lists, VISITORS // mean_lists)
    starts, shape = lists.cumsum() - lists, (lists.sum(), CANDIDATES)
    appeal, shared = draw.normal(size=(2, *shape))
    keenness = np.repeat(draw.gamma(1, size=len(lists)), lists)[:, None]

    def ranking(scale):
        error = common**0.5 * shared + (1 - common) ** 0.5 * draw.normal(size=shape)
        return np.argsort(-(appeal + 1.5 * scale * error))[:, :SLOTS]

    def chances(shown):
        return np.minimum(0.005 * keenness * ATTENTION * np.exp(np.take_along_axis(appeal, shown, 1)), 1)

    def share_with_any(chance):
        return 1 - np.multiply.reduceat((1 - chance).prod(axis=1), starts).mean()

    rankings = ranking(1), ranking(noise)
    clicking = [share_with_any(chances(one)) for one in rankings]
    buying = [1 - 0.98 * (1 - share_with_any(chances(one) / 10)) for one in rankings]

    pairs = zip(*(one.tolist() for one in rankings), strict=True)
    drafts = np.array([list(team_draft(*pair, coins))[:SLOTS] for pair in pairs], float)
    chance, credit = chances(drafts[..., 0].astype(int)), np.nan_to_num(2 * drafts[..., 1] - 1)
    clicks = (draw.random(chance.shape) < chance for _ in range(REPLAYS))
    leads = np.array([np.add.reduceat((one * credit).sum(axis=1), starts) for one in clicks])
    votes = (leads < 0).mean(), (leads > 0).mean()
    return votes, clicking, buying


def lift(shares):
    return shares[1] / shares[0] - 1


def main():
    print(f"{'':27}{'more votes':>11}{'interleaved':>13}{'split: click rate':>26}{'split: conversion':>26}")
    for name, case in CASES.items():
        votes, *splits = measure(*case)
        row = f"{name:27}{lift(votes):+11.1%}"
        if case[2] < 1:
            mixed = people_needed(1, lift(votes), [1, 1]) / sum(votes)
            sizes = [people_needed(1 / shares[0] - 1, lift(shares), [1, 1]) for shares in splits]
            row += f"{mixed:13,.0f}" + "".join(f"{size:17,.0f} ({size / mixed:5.1f}×)" for size in sizes)
        print(row, flush=True)


if __name__ == "__main__":
    main()
