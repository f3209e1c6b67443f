"""The shop's rating scale against the engine's, which runs from 1 to 5."""

from typing import Any

from recommender.catalog import get_catalog


def on_engine_scale(value: Any) -> Any:
    """Takes a number or an array."""
    low, high = get_catalog().rating_scale
    return 1 + 4 * (value - low) / (high - low)
