import os
from tempfile import gettempdir

import dj_database_url

from tests.settings import *  # noqa: F403

ROOT_URLCONF = "tests.production.site.urls"
DATABASES = {"default": dj_database_url.config(conn_max_age=60, conn_health_checks=True)}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler", "level": "WARNING"}},
    "root": {"handlers": ["console"]},
}
RECOMMENDER_ALGORITHMS = {"drill": "tests.production.site.drill.Drill"}
RECOMMENDER_CATALOG = os.environ.get("CATALOG", "tests.shop.catalog.ShopCatalog")
RECOMMENDER_RATES = {"address": 10**7, "person": 10**7}  # every visitor is on loopback
RECOMMENDER_BACKLOG_DIR = gettempdir()  # each machine's own, which outlasts its processes
del RECOMMENDER_CACHE_DIR, RECOMMENDER_STRICT  # noqa: F821

if os.environ.get("OUR_DATABASE_URL"):
    DATABASES["recommender"] = dj_database_url.config("OUR_DATABASE_URL")
    DATABASE_ROUTERS = ["recommender.routers.Router"]

if os.environ.get("REPLICA_URL"):
    DATABASES["replica"] = dj_database_url.config("REPLICA_URL")
    DATABASE_ROUTERS = ["tests.production.site.routers.ReplicaRouter"]

if url := os.environ.get("REDIS_URL"):
    from tests.production.site import celery  # noqa: F401

    # With no timeouts, which is the worst case.
    CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": url}}
    CELERY_BROKER_URL = url
    CELERY_BEAT_SCHEDULE = {"recommender": {"task": "recommender.tick", "schedule": 10}}
    if limit := os.environ.get("TASK_TIME_LIMIT"):
        CELERY_TASK_SOFT_TIME_LIMIT = CELERY_TASK_TIME_LIMIT = float(limit)
    RECOMMENDER_TRAINING_QUEUE = "training"
    RECOMMENDER_REFRESH_MINUTES = 0.5
