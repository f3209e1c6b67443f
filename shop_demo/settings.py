"""The demo shop. Its state is under $SHOP_DEMO_HOME, unless DATABASE_URL and REDIS_URL name real services."""

import os
from contextlib import suppress
from pathlib import Path
from secrets import token_urlsafe
from tempfile import NamedTemporaryFile

import dj_database_url

BASE_DIR = Path(__file__).resolve().parent.parent
DEMO_HOME = Path(os.environ.get("SHOP_DEMO_HOME") or BASE_DIR / ".demo").expanduser().resolve()
STATIC_ROOT = DEMO_HOME / "static"
STATIC_ROOT.mkdir(parents=True, exist_ok=True)


def _kept_secret(path: Path) -> str:
    """Written aside and then linked, so that processes which start together agree on one."""
    if not path.exists():
        with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(token_urlsafe(48), end="", file=draft, flush=True)
            path.hardlink_to(draft.name)
    return path.read_text()


SECRET_KEY = os.environ.get("SECRET_KEY") or _kept_secret(DEMO_HOME / "secret-key")
DEBUG = os.environ.get("SHOP_DEMO_DEBUG") == "1"
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *os.environ.get("ALLOWED_HOSTS", "").replace(",", " ").split(),
]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "recommender",
    "shop_demo",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "shop_demo.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "shop_demo.middleware.never_cache_personal_pages",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "recommender.middleware.TrackingMiddleware",
]
ROOT_URLCONF = "shop_demo.urls"
WSGI_APPLICATION = "shop_demo.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "shop_demo.context.shop",
            ]
        },
    }
]

DATABASES = {
    "default": dj_database_url.parse(os.environ["DATABASE_URL"], conn_max_age=60, conn_health_checks=True)
    if os.environ.get("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(DEMO_HOME / "shop.sqlite3")}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Readers then never wait, and writers queue up instead of failing half-way through a transaction.
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if REDIS_URL := os.environ.get("REDIS_URL"):
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BEAT_SCHEDULE = {"recommender": {"task": "recommender.tick", "schedule": 60}}
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": {"socket_connect_timeout": 0.25, "socket_timeout": 0.25},
        }
    }

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so that there is no collectstatic step

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler", "level": "WARNING"}},
    "root": {"handlers": ["console"]},
}

RECOMMENDER_CATALOG = "shop_demo.recommendations.ShopCatalog"
RECOMMENDER_PUBLIC_API = True
RECOMMENDER_BACKLOG_DIR = str(DEMO_HOME / "backlog")
RECOMMENDER_CACHE_DIR = str(DEMO_HOME / "models")
