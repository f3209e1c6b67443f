"""A shop's own facts about customers, such as age or region, as numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.engine.data import Floats, Traits

_MOST_VALUES = 50
_FEWEST_CUSTOMERS = 5  # a rarer value might name a person, and says nothing about a group
_OUTLIER = 3  # standard deviations


@dataclass(frozen=True)
class TraitEncoder:
    """Numbers are standardised and texts one-hot encoded. What is missing or unknown becomes zeros."""

    numbers: dict[str, list[float]]  # mean and standard deviation
    values: list[list[str]]  # a trait and one of its texts

    @classmethod
    def of(cls, customers: Iterable[Traits]) -> Self:
        numbers, texts = defaultdict(list), Counter[tuple[str, str]]()
        for traits in customers:
            for name, value in traits.items():
                if _is_number(value):
                    numbers[name].append(float(value))
                elif isinstance(value, str):
                    texts[name, value] += 1
        return cls(
            {
                name: [float(np.mean(seen)), float(np.std(seen)) or 1.0]
                for name, seen in numbers.items()
                if len(seen) >= _FEWEST_CUSTOMERS
            },
            [list(value) for value, seen in texts.most_common(_MOST_VALUES) if seen >= _FEWEST_CUSTOMERS],
        )

    def encode(self, traits: Traits) -> Floats:
        numbers = [
            (float(traits[name]) - mean) / deviation if _is_number(traits.get(name)) else 0.0
            for name, (mean, deviation) in self.numbers.items()
        ]
        values = [traits.get(name) == value for name, value in self.values]
        return np.array([*numbers, *values], np.float32).clip(-_OUTLIER, _OUTLIER)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
