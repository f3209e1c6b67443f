"""A shop's own facts about customers, such as age or region, as numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recommender.engine.data import Floats, Traits

_MAX_VALUES = 50
_MIN_CUSTOMERS = 5  # a rarer value might name a person, and says nothing about a group
_MAX_DEVIATIONS = 3  # standardised values are clipped to this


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

        moments = {}
        for name, seen in numbers.items():
            if len(seen) >= _MIN_CUSTOMERS:
                moments[name] = [float(np.mean(seen)), float(np.std(seen)) or 1.0]
        common = [list(pair) for pair, count in texts.most_common(_MAX_VALUES) if count >= _MIN_CUSTOMERS]
        return cls(moments, common)

    def encode(self, traits: Traits) -> Floats:
        encoded = []
        for name, (mean, deviation) in self.numbers.items():
            number = float(traits[name]) if _is_number(traits.get(name)) else mean
            encoded.append((number - mean) / deviation)
        for name, text in self.values:
            encoded.append(float(traits.get(name) == text))
        return np.array(encoded, np.float32).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
