"""A stock Oscar shop. Its only mentions of us are two apps, the middleware and the URLs."""

from pathlib import Path

import oscar
from oscar.defaults import *  # noqa: F403

from tests import settings as base
from tests.settings import *  # noqa: F403

del RECOMMENDER_CATALOG  # noqa: F821

ROOT_URLCONF = "tests.oscar_shop.urls"
INSTALLED_APPS = [
    "recommender",
    "recommender.contrib.oscar",
    *oscar.INSTALLED_APPS,
    "sorl.thumbnail",
    "tests.shop",
]
MIDDLEWARE = [*base.MIDDLEWARE, "oscar.apps.basket.middleware.BasketMiddleware"]
AUTHENTICATION_BACKENDS = ["oscar.apps.customer.auth_backends.EmailBackend"]
SITE_ID = 1
MEDIA_ROOT, MEDIA_URL = base.HOME / "media", "/media/"
HAYSTACK_CONNECTIONS = {
    "default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": str(base.HOME / "search")}
}
OSCAR_ALLOW_ANON_CHECKOUT = True
OSCAR_INITIAL_ORDER_STATUS = "Pending"
OSCAR_ORDER_STATUS_PIPELINE = {"Pending": ("Cancelled",), "Cancelled": ()}

base.DATABASES["default"]["ATOMIC_REQUESTS"] = True
if base.DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    base.DATABASES["default"]["OPTIONS"] |= {"transaction_mode": "IMMEDIATE"}
base.TEMPLATES[0]["DIRS"] = [Path(__file__).with_name("templates")]
base.TEMPLATES[0]["OPTIONS"]["context_processors"] += [
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.core.context_processors.metadata",
]
