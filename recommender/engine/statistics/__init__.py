"""The statistics of A/B tests. Every interval holds however often it is looked at."""

from recommender.engine.statistics.counts import is_mismatched, preference
from recommender.engine.statistics.lifts import compare, fixed_lift, sequential_lift, sequential_lifts
from recommender.engine.statistics.planning import detectable_lift, people_needed
from recommender.engine.statistics.samples import Sample, noise_of, outlier_level

__all__ = [
    "Sample",
    "compare",
    "detectable_lift",
    "fixed_lift",
    "is_mismatched",
    "noise_of",
    "outlier_level",
    "people_needed",
    "preference",
    "sequential_lift",
    "sequential_lifts",
]
