"""The demo shop, with the benchmark's pages at URLs of their own."""

import os

from shop_demo.settings import *  # noqa: F403
from shop_demo.settings import INSTALLED_APPS

ROOT_URLCONF = "benchmarks.speed.urls"
RECOMMENDER_CATALOG = "benchmarks.speed.catalog.OnePriceCatalog"
# A load test is an overload by design. Shedding would have it measure the fallback.
RECOMMENDER_BUSY_SECONDS = None
RECOMMENDER_RATES = dict.fromkeys(["person", "address", "proxy", "script"], 10**9)

if os.environ.get("SPEED_UUID_KEYS"):
    INSTALLED_APPS = [*INSTALLED_APPS, "benchmarks.speed.uuid_keys"]
    RECOMMENDER_CATALOG = "benchmarks.speed.uuid_keys.catalog.UUIDCatalog"
