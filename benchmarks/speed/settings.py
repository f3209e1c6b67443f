"""The demo shop, with the two references at URLs of their own."""

from shop_demo.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.speed.urls"
# A load test is an overload by design. Shedding would have it measure the fallback.
RECOMMENDER_BUSY_SECONDS = None
