"""A small shop that shows the app at work."""

import os

if os.environ.get("REDIS_URL"):
    from shop_demo import celery  # noqa: F401
