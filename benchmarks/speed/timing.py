import os
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter, process_time
from typing import Any

import numpy as np

Figures = dict[str, float]

clock = process_time if os.environ.get("SPEED_CPU_TIME") else perf_counter


def race(calls: Mapping[str, Callable[[Any], object]], subjects: Sequence[Any]) -> dict[str, np.ndarray]:
    """Milliseconds for each call on each subject. They take turns to go first, and so share any noise."""
    names, times = list(calls), {name: [] for name in calls}
    for turn, subject in enumerate(subjects):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            started = clock()
            calls[name](subject)
            times[name].append(1000 * (clock() - started))
    return {name: np.array(taken) for name, taken in times.items()}


def joined(races: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([times[name] for times in races]) for name in races[0]}


def medians(calls: Mapping[str, Callable[[Any], object]], subjects: Sequence[Any]) -> Figures:
    return {name: float(np.median(taken)) for name, taken in race(calls, subjects).items()}
