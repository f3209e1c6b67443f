"""The demo's settings, with a quicker beat, and keys of their own in a Redis that others may use."""

import os

from shop_demo.settings import *  # noqa: F403
from shop_demo.settings import CACHES, CELERY_BEAT_SCHEDULE

CELERY_BEAT_SCHEDULE["recommender"]["schedule"] = 1
CELERY_BROKER_TRANSPORT_OPTIONS = {"global_keyprefix": os.environ["KEY_PREFIX"]}
CACHES["default"]["KEY_PREFIX"] = os.environ["KEY_PREFIX"]
